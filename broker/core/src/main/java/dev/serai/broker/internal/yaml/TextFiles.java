package dev.serai.broker.internal.yaml;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** Reads small text files, and says in a sentence why one cannot be read. */
public final class TextFiles {

    private static final int MAX_MEBIBYTES = 4;
    private static final int MAX_BYTES = MAX_MEBIBYTES << 20;

    interface Opener {
        InputStream open() throws IOException;
    }

    private TextFiles() {}

    /** The text of a UTF-8 file, less any byte order mark. */
    public static String read(Path file) {
        if (Files.isDirectory(file)) {
            throw unreadable(file.toString(), "is a directory: name a file in it");
        }
        return read(file.toString(), () -> Files.newInputStream(file));
    }

    static String read(String file, Opener opener) {
        try (InputStream in = opener.open()) {
            byte[] bytes = in.readNBytes(MAX_BYTES + 1);
            if (bytes.length > MAX_BYTES) {
                throw unreadable(
                        file, "is larger than the limit of " + MAX_MEBIBYTES + " MiB: check that it is the right file");
            }
            String text = UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
            return text.startsWith("\uFEFF") ? text.substring(1) : text;
        } catch (NoSuchFileException e) {
            throw unreadable(file, "does not exist: check the path");
        } catch (AccessDeniedException e) {
            throw unreadable(file, "cannot be read by this user: check its permissions");
        } catch (CharacterCodingException e) {
            throw unreadable(file, "is not UTF-8 text: save it as UTF-8");
        } catch (IOException e) {
            throw unreadable(file, "cannot be read: " + e.getMessage());
        }
    }

    private static BrokerException unreadable(String file, String problem) {
        return new BrokerException(Code.INVALID_ARGUMENT, file + " " + problem + ".");
    }
}

package dev.serai.broker.internal.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.net.UrlEscapers;
import java.io.File;
import java.net.URI;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;

/**
 * Converts between paths and text as UTF-8. On Unix, {@link Path#of(String, String...)} and {@link Path#toString} use the
 * locale's encoding, which is ASCII where no locale is set. Only a path's URI carries the bytes of its name unchanged.
 */
public final class Utf8Paths {

    private static final Splitter NAMES = Splitter.on('/').omitEmptyStrings();

    private Utf8Paths() {}

    /**
     * The path, absolute or relative, that this text names.
     *
     * @throws InvalidPathException if no file can have that name
     */
    public static Path of(String text) {
        if (File.separatorChar != '/' || CharMatcher.ascii().matchesAllOf(text)) {
            return Path.of(text);
        }
        if (text.contains("\0") || !UTF_8.newEncoder().canEncode(text)) {
            throw new InvalidPathException(text, "It has a character that no file name can have");
        }
        Path path = Path.of(text.startsWith("/") ? "/" : "");
        for (String name : NAMES.split(text)) {
            URI inRoot =
                    URI.create("file:///" + UrlEscapers.urlPathSegmentEscaper().escape(name));
            path = path.resolve(Path.of(inRoot).getFileName());
        }
        return path;
    }

    /** The last name in a path that has one. Bytes that are not UTF-8 become U+FFFD. */
    public static String fileName(Path path) {
        String name = path.getFileName().toString();
        if (CharMatcher.ascii().matchesAllOf(name)) {
            return name;
        }
        List<String> names = NAMES.splitToList(path.toUri().getPath());
        return names.get(names.size() - 1);
    }
}

package dev.serai.app.run;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.serai.app.BrokerChoice;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerOptions;
import dev.serai.broker.Brokers;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * The open broker, and the directory where routes keep state that must last just as long as its messages.
 *
 * @param temporary whether the directory goes when the broker does
 */
record Storage(Broker broker, Path directory, boolean temporary) implements Closeable {

    static Storage open(@Nullable String brokerUri, @Nullable Path data, Path home, BrokerOptions options)
            throws IOException {
        Path directory = data != null ? data : home.resolve("serai-data");
        String uri = brokerUri != null ? brokerUri : BrokerChoice.FILE_SCHEME + directory;
        Broker broker = Brokers.open(uri, options.withDataDirectory(directory));
        if (data == null && uri.equals("memory:")) {
            return new Storage(broker, Files.createTempDirectory("serai-"), true);
        }
        return new Storage(broker, directory.toAbsolutePath().normalize(), false);
    }

    @Override
    public void close() throws IOException {
        broker.close();
        if (temporary) {
            MoreFiles.deleteRecursively(directory, RecursiveDeleteOption.ALLOW_INSECURE);
        }
    }
}

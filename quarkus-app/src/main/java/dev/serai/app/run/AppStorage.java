package dev.serai.app.run;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.serai.app.cli.BrokerChoice;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerOptions;
import dev.serai.broker.admin.BrokerHealth;
import dev.serai.camel.PubsubComponent;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The app's broker, and the directory where routes keep state that must last just as long as the broker's messages. */
final class AppStorage implements Closeable {

    private final @Nullable String brokerUri;
    private final Path data;
    private final boolean temporary;
    private final Path directory;
    private volatile @Nullable Broker broker;

    AppStorage(@Nullable String brokerUri, @Nullable Path data, Path home) throws IOException {
        this.brokerUri = brokerUri;
        this.data = data != null ? data : home.resolve("serai-data");
        temporary = data == null && "memory:".equals(brokerUri);
        directory = temporary
                ? Files.createTempDirectory("serai-")
                : this.data.toAbsolutePath().normalize();
    }

    /** Opens the broker for a component. Its routes must be loaded, since they may name an account on Google. */
    void openFor(PubsubComponent pubsub, BrokerOptions options) {
        broker = pubsub.openBroker(brokerUri, BrokerChoice.FILE_SCHEME + data, options.withDataDirectory(data));
        pubsub.setBrokerInstance(broker);
    }

    Broker broker() {
        return Objects.requireNonNull(broker);
    }

    BrokerHealth brokerHealth() {
        return broker().health();
    }

    Path directory() {
        return directory;
    }

    /** Whether the directory is deleted when the broker closes. */
    boolean temporary() {
        return temporary;
    }

    @Override
    public void close() throws IOException {
        Broker open = broker;
        if (open != null) {
            open.close();
        }
        if (temporary) {
            MoreFiles.deleteRecursively(directory, RecursiveDeleteOption.ALLOW_INSECURE);
        }
    }
}

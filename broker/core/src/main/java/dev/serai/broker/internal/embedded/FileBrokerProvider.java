package dev.serai.broker.internal.embedded;

import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.BrokerException;
import dev.serai.broker.BrokerOptions;
import dev.serai.broker.BrokerProvider;
import dev.serai.broker.internal.embedded.loop.EventLoop;
import dev.serai.broker.internal.embedded.store.DataDirectory;
import dev.serai.broker.internal.embedded.store.StoreException;
import dev.serai.broker.internal.memory.MemoryBudget;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** Opens {@code file:DIR}, once for each directory however many in this JVM ask for it. */
public final class FileBrokerProvider implements BrokerProvider {

    private static final class Shared {
        final DataDirectory directory;
        final EventLoop loop;
        int users;

        Shared(DataDirectory directory, EventLoop loop) {
            this.directory = directory;
            this.loop = loop;
        }
    }

    private static final Map<Path, Shared> OPEN = new HashMap<>();

    /** For {@link java.util.ServiceLoader}. */
    public FileBrokerProvider() {}

    @Override
    public String scheme() {
        return "file";
    }

    @Override
    public Broker open(String location, BrokerOptions options) {
        EmbeddedBroker.check(options);
        if (location.isBlank()) {
            throw new BrokerException(Code.INVALID_ARGUMENT, "Name a directory after 'file:', as in file:serai-data.");
        }
        Path path = DataDirectory.resolve(Path.of(location));
        synchronized (OPEN) {
            Shared shared = OPEN.computeIfAbsent(path, unused -> start(path, options.clock()));
            shared.users++;
            return new EmbeddedBroker(shared.loop, () -> release(path, shared));
        }
    }

    private static Shared start(Path path, BrokerClock clock) {
        DataDirectory directory = DataDirectory.lock(path);
        try {
            return new Shared(directory, EventLoop.start(directory::openStore, MemoryBudget.ofProcess(), clock));
        } catch (RuntimeException e) {
            directory.close();
            throw e instanceof StoreException ? DataDirectory.unusable(path, e) : e;
        }
    }

    private static void release(Path path, Shared shared) {
        synchronized (OPEN) {
            if (--shared.users == 0) {
                OPEN.remove(path);
                shared.loop.close();
                shared.directory.close();
            }
        }
    }
}

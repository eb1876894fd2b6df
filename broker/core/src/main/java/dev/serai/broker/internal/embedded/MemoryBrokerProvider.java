package dev.serai.broker.internal.embedded;

import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.BrokerOptions;
import dev.serai.broker.BrokerProvider;
import dev.serai.broker.internal.embedded.loop.EventLoop;
import dev.serai.broker.internal.embedded.store.MemoryStore;
import dev.serai.broker.internal.embedded.store.Store;
import dev.serai.broker.internal.memory.MemoryBudget;

/** Opens {@code memory:}. */
public final class MemoryBrokerProvider implements BrokerProvider {

    /** For {@link java.util.ServiceLoader}. */
    public MemoryBrokerProvider() {}

    @Override
    public String scheme() {
        return "memory";
    }

    @Override
    public Broker open(String location, BrokerOptions options) {
        EmbeddedBroker.check(options);
        if (!location.isEmpty()) {
            throw new BrokerException(
                    Code.INVALID_ARGUMENT, "Nothing may follow 'memory:', because that broker is never shared.");
        }
        Store store = new MemoryStore(Runtime.getRuntime().maxMemory() / 4);
        EventLoop loop = EventLoop.start(() -> store, MemoryBudget.ofProcess(), options.clock());
        return new EmbeddedBroker(loop, loop::close);
    }
}

package dev.serai.broker.internal.embedded;

import dev.serai.broker.Pulls;
import dev.serai.broker.internal.delivery.pull.AbstractPulls;
import dev.serai.broker.internal.delivery.pull.AckRequest;
import dev.serai.broker.internal.delivery.pull.FlowControl;
import dev.serai.broker.internal.rules.Names;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** {@link Pulls} on the embedded engine. */
final class EmbeddedPulls extends AbstractPulls {

    private final EngineClient client;
    private final Set<Stream> open = ConcurrentHashMap.newKeySet();

    EmbeddedPulls(EngineClient client) {
        this.client = client;
    }

    @Override
    protected CompletableFuture<Stream> open(String subscription, FlowControl limits) {
        return client.read(engine -> {
            Stream stream = engine.subscription(subscription).openStream(limits, open::remove);
            open.add(stream);
            if (client.isClosed()) {
                stream.close();
            }
            return stream;
        });
    }

    @Override
    protected CompletableFuture<Set<String>> apply(String subscription, AckRequest request) {
        return client.changeBacklog(subscription, () -> {}, engine -> engine.subscription(subscription)
                .apply(request));
    }

    @Override
    public CompletableFuture<Boolean> isPaused(String subscription) {
        return client.read(
                () -> Names.checkSubscription(subscription),
                engine -> engine.subscription(subscription).pausedSince() != null);
    }

    void closeStreams() {
        open.forEach(Stream::close);
    }
}

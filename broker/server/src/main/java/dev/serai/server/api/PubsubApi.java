package dev.serai.server.api;

import dev.serai.broker.Broker;
import java.util.List;

/** Pub/Sub v1's services for one broker. No call blocks, so a transport may make them on its event loop. */
public final class PubsubApi implements AutoCloseable {

    private final Broker broker;
    private final PendingPublishes pendingPublishes;
    private final PublishQueue publishes;
    private final OpenPulls pulls;
    private final Workers schemaParsers = new Workers("serai-schemas", 1, 1);
    private final List<PubsubService> services;

    /** Serves a broker, which the caller must close. */
    public PubsubApi(Broker broker, ServerTimeouts timeouts) {
        this.broker = broker;
        pendingPublishes = new PendingPublishes(timeouts.publishResponse());
        publishes = new PublishQueue(broker, pendingPublishes);
        pulls = new OpenPulls(broker, timeouts, pendingPublishes);
        services = List.of(
                new PublisherService(broker, publishes),
                new SubscriberService(broker, pulls),
                new SchemaService(broker, schemaParsers));
    }

    /** Serves a StreamingPull call until it ends. */
    public void streamingPull(StreamingPull.Client client, CallContext call) {
        StreamingPull.start(broker, pulls, client, call);
    }

    /** The publishes whose responses a push must wait for, as a pull does. */
    public PendingPublishes pendingPublishes() {
        return pendingPublishes;
    }

    /** Every method but StreamingPull and IAM's. */
    public List<UnaryMethod<?, ?>> unaryMethods() {
        return services.stream()
                .flatMap(service -> service.unaryMethods().stream())
                .toList();
    }

    /**
     * Ends streams with {@code UNAVAILABLE}, and hands the broker the publishes that are waiting. Later pulls and
     * publishes are refused, while acks still count. Close this first, and the transport last.
     */
    @Override
    public void close() {
        pulls.close();
        publishes.close();
        schemaParsers.close();
    }
}

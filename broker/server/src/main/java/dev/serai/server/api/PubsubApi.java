package dev.serai.server.api;

import dev.serai.broker.Broker;
import io.grpc.BindableService;
import java.util.List;
import java.util.stream.Stream;

/** Pub/Sub v1's services for one broker. No call blocks, so a transport may make them on its event loop. */
public final class PubsubApi implements AutoCloseable {

    private final PendingPublishes pendingPublishes;
    private final PublishQueue publishes;
    private final OpenPulls pulls;
    private final WorkerThread schemaParser = new WorkerThread("serai-schemas");
    private final List<PubsubService> services;

    /** Serves a broker, which the caller must close. */
    public PubsubApi(Broker broker, ServerTimeouts timeouts) {
        pendingPublishes = new PendingPublishes(timeouts.publishResponse());
        publishes = new PublishQueue(broker, pendingPublishes);
        pulls = new OpenPulls(timeouts, pendingPublishes);
        services = List.of(
                new PublisherService(broker, publishes),
                new SubscriberService(broker, pulls),
                new SchemaService(broker, schemaParser));
    }

    /** The gRPC services. */
    public List<BindableService> services() {
        return Stream.<BindableService>concat(services.stream(), Stream.of(new IamService()))
                .toList();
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
        schemaParser.close();
    }
}

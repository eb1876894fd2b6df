package dev.serai.server.api;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import dev.serai.broker.Broker;
import io.grpc.BindableService;
import java.util.List;
import java.util.concurrent.ThreadFactory;
import java.util.stream.Stream;

/** Pub/Sub v1 over one broker. No call blocks, so a transport may make them on its event loop. */
public final class PubsubApi implements AutoCloseable {

    private final PendingPublishes answers;
    private final PublishQueue publishes;
    private final OpenPulls pulls;
    private final Worker schemaParser = new Worker("serai-schemas");
    private final List<Service> services;

    /** Serves a broker, which stays the caller's to close. */
    public PubsubApi(Broker broker, ServerTimeouts waits) {
        answers = new PendingPublishes(waits.publishAnswer());
        publishes = new PublishQueue(broker, answers);
        pulls = new OpenPulls(waits, answers);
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

    /** The answers that push delivery must let leave first, as pulls do. */
    public PendingPublishes pendingPublishes() {
        return answers;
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

    static ThreadFactory threads(String name) {
        return new ThreadFactoryBuilder().setNameFormat(name).setDaemon(true).build();
    }
}

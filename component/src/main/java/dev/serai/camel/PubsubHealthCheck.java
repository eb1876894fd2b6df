package dev.serai.camel;

import dev.serai.broker.Broker;
import dev.serai.broker.admin.BrokerHealth;
import dev.serai.broker.internal.text.Secrets;
import dev.serai.broker.spi.BrokerServer;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.camel.health.HealthCheckResultBuilder;
import org.apache.camel.impl.health.AbstractHealthCheck;
import org.jspecify.annotations.Nullable;

/**
 * The readiness of one consumer, producer or server. A full disk makes only producers unready, since consumers free the
 * space.
 */
final class PubsubHealthCheck extends AbstractHealthCheck {
    private final Supplier<Broker> broker;
    private final boolean publishes;
    private final Supplier<Optional<String>> ownProblem;

    private PubsubHealthCheck(
            String id, Supplier<Broker> broker, boolean publishes, Supplier<Optional<String>> ownProblem) {
        super("camel", id);
        this.broker = broker;
        this.publishes = publishes;
        this.ownProblem = ownProblem;
    }

    static PubsubHealthCheck ofConsumer(
            PubsubEndpoint endpoint, @Nullable String routeId, Supplier<@Nullable RuntimeException> readFailure) {
        return new PubsubHealthCheck(
                "consumer:" + (routeId != null ? routeId : endpoint),
                endpoint::broker,
                false,
                () -> Optional.ofNullable(readFailure.get())
                        .map(failure -> endpoint + " cannot be read: " + failure.getMessage()));
    }

    static PubsubHealthCheck ofProducer(PubsubEndpoint endpoint) {
        return new PubsubHealthCheck("producer:" + endpoint, endpoint::broker, true, Optional::empty);
    }

    static PubsubHealthCheck ofServer(Broker broker, BrokerServer server) {
        return new PubsubHealthCheck(
                "pubsub-server:" + server.port(), () -> broker, false, () -> Optional.ofNullable(server.failure())
                        .map(Throwable::getMessage));
    }

    @Override
    protected void doCall(HealthCheckResultBuilder builder, Map<String, Object> options) {
        BrokerHealth health = broker.get().health();
        if (health.state() == BrokerHealth.State.DOWN || (publishes && health.state() != BrokerHealth.State.UP)) {
            builder.down().message(Secrets.mask(health.detail()));
        } else {
            ownProblem
                    .get()
                    .map(Secrets::mask)
                    .ifPresentOrElse(problem -> builder.down().message(problem), builder::up);
        }
    }
}

package dev.serai.camel;

import dev.serai.broker.admin.BrokerHealth;
import dev.serai.broker.internal.text.Secrets;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.camel.health.HealthCheckResultBuilder;
import org.apache.camel.impl.health.AbstractHealthCheck;
import org.jspecify.annotations.Nullable;

/**
 * The readiness of one consumer or producer. A full disk makes only producers unready, since consumers free the space.
 */
final class PubsubHealthCheck extends AbstractHealthCheck {

    private final PubsubEndpoint endpoint;
    private final boolean publishes;
    private final Supplier<@Nullable RuntimeException> readFailure;

    private PubsubHealthCheck(
            String id, PubsubEndpoint endpoint, boolean publishes, Supplier<@Nullable RuntimeException> readFailure) {
        super("camel", id);
        this.endpoint = endpoint;
        this.publishes = publishes;
        this.readFailure = readFailure;
    }

    static PubsubHealthCheck ofConsumer(
            PubsubEndpoint endpoint, @Nullable String routeId, Supplier<@Nullable RuntimeException> readFailure) {
        return new PubsubHealthCheck(
                "consumer:" + (routeId != null ? routeId : endpoint), endpoint, false, readFailure);
    }

    static PubsubHealthCheck ofProducer(PubsubEndpoint endpoint) {
        return new PubsubHealthCheck("producer:" + endpoint, endpoint, true, () -> null);
    }

    @Override
    protected void doCall(HealthCheckResultBuilder builder, Map<String, Object> options) {
        BrokerHealth broker = endpoint.broker().health();
        RuntimeException failure = readFailure.get();
        if (broker.state() == BrokerHealth.State.DOWN || (publishes && broker.state() != BrokerHealth.State.UP)) {
            builder.down().message(broker.detail());
        } else if (failure != null) {
            builder.down().message(endpoint + " cannot be read: " + Secrets.mask(String.valueOf(failure.getMessage())));
        } else {
            builder.up();
        }
    }
}

package dev.serai.camel.outbox;

import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.text.Secrets;
import java.util.List;
import java.util.Map;
import org.apache.camel.health.HealthCheckResultBuilder;
import org.apache.camel.impl.health.AbstractHealthCheck;

/**
 * The health of one relay. Rows that wait make it down only in Camel's full report. A probe stays up and shows them as a
 * detail, because every instance sees the same rows, and taking them all out of service would not move one.
 */
final class OutboxHealthCheck extends AbstractHealthCheck {

    private final Relay relay;

    OutboxHealthCheck(String id, Relay relay) {
        super("camel", id);
        this.relay = relay;
    }

    @Override
    protected void doCall(HealthCheckResultBuilder builder, Map<String, Object> options) {
        builder.up();
        List<String> problems = relay.problems();
        if (!problems.isEmpty()) {
            String text = String.join(" ", problems);
            builder.detail("outbox.problem", text);
            if (options.get(CHECK_KIND) == Kind.ALL) {
                builder.down().message(text);
            }
        }
        BrokerException failure = relay.failure();
        if (failure != null) {
            builder.down().message(Secrets.mask(String.valueOf(failure.getMessage())));
        }
    }
}

package dev.serai.app.run;

import dev.serai.broker.admin.BrokerHealth;
import jakarta.inject.Singleton;
import org.eclipse.microprofile.health.HealthCheck;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.Readiness;

/** HTTP listens before Camel has registered its checks, and with no checks at all the app would count as ready. */
@Readiness
@Singleton
class NodeReadiness implements HealthCheck {

    private final Node node;

    NodeReadiness(Node node) {
        this.node = node;
    }

    @Override
    public HealthCheckResponse call() {
        BrokerHealth health = node.health();
        return HealthCheckResponse.named("serai")
                // A full disk is cured by consuming, so it must not take the app out of service.
                .status(health.state() != BrokerHealth.State.DOWN)
                .withData("detail", health.detail())
                .build();
    }
}

package dev.serai.app.run;

import dev.serai.broker.admin.BrokerHealth;
import jakarta.inject.Singleton;
import org.eclipse.microprofile.health.HealthCheck;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.Readiness;

/**
 * A readiness check that is UP while the routes run and the broker is not down. HTTP listens before Camel has
 * registered its own checks, and with no check at all the app would count as ready.
 */
@Readiness
@Singleton
class AppReadiness implements HealthCheck {

    private final SeraiApplication application;

    AppReadiness(SeraiApplication application) {
        this.application = application;
    }

    @Override
    public HealthCheckResponse call() {
        BrokerHealth health = application.health();
        return HealthCheckResponse.named("serai")
                // A full disk is cured by consuming, so it must not take the app out of service.
                .status(health.state() != BrokerHealth.State.DOWN)
                .withData("detail", health.detail())
                .build();
    }
}

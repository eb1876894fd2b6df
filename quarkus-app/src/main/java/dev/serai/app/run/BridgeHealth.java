package dev.serai.app.run;

import dev.serai.routes.bridge.BridgeStatus;
import dev.serai.routes.bridge.Bridges;
import jakarta.inject.Singleton;
import org.apache.camel.CamelContext;
import org.eclipse.microprofile.health.HealthCheck;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.HealthCheckResponseBuilder;
import org.eclipse.microprofile.health.Readiness;

/**
 * A readiness check that lists the state of each bridge. It is always UP, because taking the app out of service would
 * not bring a source back.
 */
@Readiness
@Singleton
class BridgeHealth implements HealthCheck {

    private final CamelContext camel;

    BridgeHealth(CamelContext camel) {
        this.camel = camel;
    }

    @Override
    public HealthCheckResponse call() {
        HealthCheckResponseBuilder response =
                HealthCheckResponse.named("bridges").up();
        for (BridgeStatus bridge : Bridges.status(camel)) {
            String problem = bridge.problem();
            response.withData(bridge.name(), bridge.state() + (problem == null ? "" : ": " + problem));
        }
        return response.build();
    }
}

package dev.serai.routes.bridge;

import dev.serai.camel.PubsubComponent;
import dev.serai.camel.metrics.Meters;
import java.util.Set;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.health.HealthCheckRegistry;
import org.apache.camel.support.DefaultConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The Camel consumer of a bridge's route. It runs the bridge while the route is started, and sends each batch down the
 * route as one exchange.
 */
final class BridgeConsumer extends DefaultConsumer {

    private final ConnectorType type;
    private final Set<String> running;
    private final AdminAttachments attachments;
    private @Nullable Supervisor supervisor;

    BridgeConsumer(
            Endpoint endpoint,
            Processor processor,
            ConnectorType type,
            Set<String> running,
            AdminAttachments attachments) {
        super(endpoint, processor);
        this.type = type;
        this.running = running;
        this.attachments = attachments;
    }

    @Override
    protected void doInit() throws Exception {
        super.doInit();
        // There is a registry only where the application has camel-health, which the check needs.
        if (HealthCheckRegistry.get(getEndpoint().getCamelContext()) != null) {
            setHealthCheck(new BridgeHealthCheck(getRouteId(), bridge().tracker()));
        }
        // Asking for the component now has Camel start it before any route, and stop it after them.
        pubsub();
    }

    @Override
    protected void doStart() throws Exception {
        super.doStart();
        Bridge built = bridge();
        String name = built.definition().name();
        Direction.Host host =
                new Direction.Host(getEndpoint().getCamelContext(), pubsub().activeBroker(), pubsub().activeProject());
        if (!running.add(name)) {
            throw built.definition()
                    .settings()
                    .error("Another bridge is already named '" + name + "'. A name selects the checkpoints, so give"
                            + " each bridge its own.");
        }
        Supervisor started;
        try {
            started = built.direction().prepare(built, host, this::send, () -> running.remove(name));
        } catch (RuntimeException e) {
            running.remove(name);
            throw e;
        }
        supervisor = started;
        started.start();
        attachments.attach(getRouteId(), built, host);
        Meters.of(pubsub()).add("bridges", () -> BridgeSamples.of(host.camel()));
    }

    @Override
    protected void doStop() throws Exception {
        if (supervisor != null) {
            supervisor.stop();
            supervisor = null;
        }
        super.doStop();
    }

    private Bridge bridge() {
        return Bridge.of(getRoute()).orElseGet(() -> Bridge.build(getRoute(), type));
    }

    private PubsubComponent pubsub() {
        return getEndpoint().getCamelContext().getComponent("pubsub", PubsubComponent.class);
    }

    private void send(BatchCommit commit) {
        Exchange exchange = getEndpoint().createExchange();
        exchange.setProperty(BatchCommit.PROPERTY, commit);
        getAsyncProcessor().process(exchange, doneSync -> commit.routeEnded(exchange.getException()));
    }
}

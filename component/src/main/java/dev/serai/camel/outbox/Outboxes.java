package dev.serai.camel.outbox;

import static com.google.common.base.Preconditions.checkState;
import static dev.serai.broker.BrokerException.await;

import com.google.protobuf.ByteString;
import dev.serai.broker.Broker;
import dev.serai.broker.Capability;
import dev.serai.broker.StateStore;
import dev.serai.camel.database.Destination;
import dev.serai.camel.metrics.Meters;
import dev.serai.camel.metrics.Metric;
import dev.serai.camel.route.RouteUris;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.apache.camel.CamelContext;
import org.apache.camel.Component;
import org.apache.camel.health.HealthCheckRegistry;
import org.apache.camel.support.EndpointHelper;

/** A component's outboxes, one for each data source. The relay of each runs from its first use until the component stops. */
public final class Outboxes {

    private static final Metric OLDEST_AGE =
            Metric.gauge("serai.outbox.oldest_message_age", "How many seconds the outbox's oldest row has waited");

    private static final String SHARED_BROKER = "shared";
    static final String BROKER_ID_KEY = "outbox/broker-id";

    private final Component component;
    private final Supplier<Broker> activeBroker;
    private final IdentityHashMap<DataSource, Outbox> open = new IdentityHashMap<>();
    private final List<Runnable> atStop = new ArrayList<>();

    /** Creates it with none. The supplier must fail once the component begins to stop, so that no relay outlives it. */
    public Outboxes(Component component, Supplier<Broker> activeBroker) {
        this.component = component;
        this.activeBroker = activeBroker;
    }

    /** Opens those that the routes name, since Camel starts the producers of {@code toD} and lazy ones only when they send. */
    public void openThoseOfRoutes() {
        for (DataSource dataSource : namedByRoutes()) {
            var unused = of(dataSource);
        }
    }

    /**
     * Opens that of a producer that starts.
     *
     * @throws IllegalStateException if the application's next start would not open it
     */
    public void openForProducer(DataSource dataSource) {
        CamelContext context = component.getCamelContext();
        checkState(
                isOpen(dataSource)
                        || context.isStarting()
                        || context.getRouteController().isStartingRoutes()
                        || namedByRoutes().contains(dataSource),
                "No route names this outbox, so its relay would not start with the application, and the rows that a"
                        + " crash leaves would wait. Add a route such as"
                        + " from(\"direct:placed\").to(\"pubsub:placed?outbox=#dataSource\"), and send to that.");
        var unused = of(dataSource);
    }

    private synchronized boolean isOpen(DataSource dataSource) {
        return open.containsKey(dataSource);
    }

    private List<DataSource> namedByRoutes() {
        return RouteUris.of(component).stream()
                .flatMap(uri -> RouteUris.optionOf(uri, "outbox").stream())
                .map(reference -> EndpointHelper.resolveReferenceParameter(
                        component.getCamelContext(), reference, DataSource.class))
                .toList();
    }

    /**
     * The outbox of a data source, with its relay running.
     *
     * @throws IllegalStateException if the database answers, and has no table that will do
     */
    public synchronized Destination of(DataSource dataSource) {
        Outbox outbox = open.get(dataSource);
        if (outbox == null) {
            Broker broker = activeBroker.get();
            String brokerId = idOf(broker);
            Relay relay = new Relay(component.getCamelContext(), dataSource, broker, brokerId);
            relay.start();
            atStop.add(relay::stop);
            report(relay, nameOf(dataSource));
            outbox = new Outbox(dataSource, broker, brokerId, relay);
            open.put(dataSource, outbox);
        }
        return outbox;
    }

    /** Stops the relays. The component calls this before it closes its broker. */
    public synchronized void stop() {
        atStop.forEach(Runnable::run);
        atStop.clear();
        open.clear();
    }

    /**
     * An embedded broker, which is the kind that has atomic writes, gets an id of its own. Otherwise a relay would take the
     * rows of another instance to the wrong broker, which knows neither their order nor their deduplication ids.
     */
    private static String idOf(Broker broker) {
        if (!broker.supports(Capability.ATOMIC_WRITES)) {
            return SHARED_BROKER;
        }
        // Two components may share one broker.
        synchronized (Outboxes.class) {
            Optional<ByteString> stored = await(broker.state().get(BROKER_ID_KEY));
            if (stored.isPresent()) {
                return stored.get().toStringUtf8();
            }
            String id = UUID.randomUUID().toString();
            await(broker.state().write(List.of(new StateStore.Change(BROKER_ID_KEY, ByteString.copyFromUtf8(id)))));
            return id;
        }
    }

    private void report(Relay relay, String name) {
        RunningRelays running = RunningRelays.of(component.getCamelContext());
        running.add(relay);
        atStop.add(() -> running.remove(relay));
        Meters meters = Meters.of(component);
        List<String> labels = List.of("component", meters.componentName(), "outbox", name);
        meters.add("outbox:" + name, () -> List.of(OLDEST_AGE.of(labels, Metric.seconds(relay.oldestRowAge()))));
        atStop.add(() -> meters.add("outbox:" + name, List::of));
        // There is a registry only where the application has camel-health, which the check needs.
        HealthCheckRegistry checks = HealthCheckRegistry.get(component.getCamelContext());
        if (checks != null) {
            OutboxHealthCheck check = new OutboxHealthCheck(meters.componentName() + "-outbox:" + name, relay);
            checks.register(check);
            atStop.add(() -> checks.unregister(check));
        }
    }

    private String nameOf(DataSource dataSource) {
        CamelContext context = component.getCamelContext();
        return context.getRegistry().findByTypeWithName(DataSource.class).entrySet().stream()
                .filter(bean -> dataSource.equals(bean.getValue()))
                .map(Map.Entry::getKey)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(String.valueOf(open.size() + 1));
    }
}

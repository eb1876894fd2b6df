package dev.serai.testkit;

import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.topology.Topology;
import dev.serai.camel.AckMode;
import dev.serai.camel.PubsubComponent;
import dev.serai.camel.PubsubEndpoint;
import dev.serai.camel.declare.TopologyOption;
import dev.serai.camel.outbox.RunningRelays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.stream.Stream;
import org.apache.camel.CamelContext;
import org.apache.camel.Component;
import org.apache.camel.Route;
import org.apache.camel.RuntimeCamelException;
import org.apache.camel.spi.RouteController;
import org.apache.camel.support.LifecycleStrategySupport;
import org.jspecify.annotations.Nullable;

/**
 * A Camel context in a test run. Its {@code pubsub:} components are connected to the broker of the test that starts it,
 * or of a later test that takes it over.
 */
final class ContextUnderTest extends LifecycleStrategySupport {

    private static final Set<ContextUnderTest> RUNNING = new CopyOnWriteArraySet<>();

    private final CamelContext context;
    private final Map<PubsubComponent, Optional<String>> configuredTopologies = new ConcurrentHashMap<>();
    private volatile @Nullable TestBroker testBroker;

    ContextUnderTest(CamelContext context) {
        this.context = context;
    }

    static Stream<ContextUnderTest> running() {
        return RUNNING.stream();
    }

    boolean is(@Nullable CamelContext other) {
        return context.equals(other);
    }

    boolean isOn(TestBroker other) {
        return other.equals(testBroker);
    }

    /** Those of the running test whose broker it is on. A context that outlives its test has none. */
    @Nullable
    Crashes crashes() {
        TestBroker current = testBroker;
        return current == null || !current.isReserved() ? null : current.crashes();
    }

    /** Whether a test may take it over: it is started, uses {@code pubsub:}, and belongs to no running test. */
    boolean isAvailable() {
        TestBroker current = testBroker;
        return context.isStarted() && !components().isEmpty() && (current == null || !current.isReserved());
    }

    @Override
    public void onContextStarting(CamelContext starting) {
        RUNNING.add(this);
        TestScope.currentBroker().ifPresent(this::moveTo);
    }

    @Override
    public void onComponentAdd(String name, Component component) {
        TestBroker current = testBroker;
        if (current != null && component instanceof PubsubComponent pubsub) {
            connect(pubsub, current);
        }
    }

    @Override
    public void onContextStopped(CamelContext stopped) {
        RUNNING.remove(this);
        switchBroker(null);
    }

    /** Puts it on another broker. Its consumers stop meanwhile, and declare their subscriptions there anew. */
    void moveTo(TestBroker next) {
        RouteController controller = context.getRouteController();
        List<String> consumers = context.getRoutes().stream()
                .filter(route -> route.getEndpoint() instanceof PubsubEndpoint)
                .map(Route::getRouteId)
                .filter(id -> controller.getRouteStatus(id).isStoppable())
                .toList();
        try {
            for (String id : consumers) {
                controller.stopRoute(id);
            }
            components().forEach(component -> connect(component, next));
            switchBroker(next);
            for (String id : consumers) {
                controller.startRoute(id);
            }
        } catch (Exception e) {
            throw RuntimeCamelException.wrapRuntimeException(e);
        }
    }

    /** The project of its short names, if it has started a component. */
    Stream<String> projects() {
        return components().stream().filter(PubsubComponent::isStarted).map(PubsubComponent::activeProject);
    }

    Stream<String> describeExchanges() {
        return context.getInflightRepository().size() == 0
                ? Stream.empty()
                : Stream.of("an exchange is in flight in Camel context " + context.getName());
    }

    Stream<String> describeOutboxes() {
        return RunningRelays.of(context).describeWork();
    }

    boolean acksManually(String subscription) {
        return context.getEndpoints().stream()
                .anyMatch(endpoint -> endpoint instanceof PubsubEndpoint pubsub
                        && pubsub.getConfiguration().getAckMode() == AckMode.NONE
                        && Names.id(pubsub.getDestinationName()).equals(Names.id(subscription)));
    }

    private void switchBroker(@Nullable TestBroker next) {
        TestBroker previous = testBroker;
        testBroker = next;
        if (previous != null) {
            previous.closeIfUnused();
        }
    }

    private void connect(PubsubComponent component, TestBroker target) {
        boolean started = component.isStarted();
        if (started) {
            component.stop();
        }
        Optional<String> configured =
                configuredTopologies.computeIfAbsent(component, unused -> Optional.ofNullable(component.getTopology()));
        PubsubTest settings = target.settings();
        component.setTopology(settings.topology().isEmpty() ? configured.orElse(null) : settings.topology());
        component.setBrokerInstance(target.broker());

        Topology topics = Topology.empty();
        for (String topic : settings.topics()) {
            topics = topics.withTopic(Names.topic(project(component), topic));
        }
        topics.applyTo(target.broker());
        if (started) {
            component.start();
        }
    }

    private static String project(PubsubComponent component) {
        String project = component.getProject();
        return project != null
                ? project
                : TopologyOption.read(component.getCamelContext(), component.getTopology())
                        .project();
    }

    private List<PubsubComponent> components() {
        return context.getComponentNames().stream()
                .sorted()
                .map(context::hasComponent)
                .filter(PubsubComponent.class::isInstance)
                .map(PubsubComponent.class::cast)
                .toList();
    }
}

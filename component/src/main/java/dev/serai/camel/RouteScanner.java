package dev.serai.camel;

import com.google.common.collect.MapMaker;
import dev.serai.broker.Broker;
import dev.serai.broker.internal.topology.Topology;
import dev.serai.camel.ack.RouteChecker;
import dev.serai.camel.ack.RouteRefusal;
import dev.serai.camel.declare.SubscriptionDeclaration;
import dev.serai.camel.declare.SubscriptionDeclarer;
import dev.serai.camel.route.RouteDefinitions;
import dev.serai.camel.route.RouteUris;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.camel.Route;
import org.apache.camel.RuntimeCamelException;
import org.apache.camel.model.ProcessorDefinition;
import org.apache.camel.model.RouteDefinition;
import org.apache.camel.support.EndpointHelper;
import org.apache.camel.support.LifecycleStrategySupport;
import org.apache.camel.util.URISupport;

/**
 * Reads each route definition before Camel builds it, to declare its subscriptions and to refuse what cannot work.
 *
 * <p>A running context builds and starts added routes one by one. If a subscription were declared only when Camel
 * creates its consumer, an earlier route could already have published, and the subscription would miss those messages.
 */
final class RouteScanner extends LifecycleStrategySupport {

    private final PubsubComponent component;
    private final SubscriptionDeclarer declarer;

    /** Each definition is read once, so one that Camel failed to build does not fail later routes too. */
    private final Set<RouteDefinition> scanned =
            Collections.newSetFromMap(new MapMaker().weakKeys().makeMap());

    RouteScanner(PubsubComponent component, SubscriptionDeclarer declarer) {
        this.component = component;
        this.declarer = declarer;
    }

    /** Declares all that the topology file and the present routes name, and goes on to watch for new routes. */
    void start(Broker broker, Topology file) {
        declarer.start(broker, file, scanNewDefinitions());
        component.getCamelContext().addLifecycleStrategy(this);
    }

    void stop() {
        declarer.stop();
        scanned.clear();
        component.getCamelContext().getLifecycleStrategies().remove(this);
    }

    @Override
    public void onRouteContextCreate(Route added) {
        declarer.declare(scanNewDefinitions());
        if (RouteChecker.leadsToRefusal(added)) {
            for (Route route : component.consumingRoutes()) {
                if (route.getConsumer() instanceof PubsubConsumer consumer) {
                    consumer.routeAdded(added);
                }
            }
        }
    }

    /** It takes the lock of Camel's model, so it must never be called under the lock of the declarer. */
    private List<Supplier<SubscriptionDeclaration>> scanNewDefinitions() {
        List<Supplier<SubscriptionDeclaration>> declarations = new ArrayList<>();
        for (RouteDefinition route : RouteDefinitions.of(component.getCamelContext())) {
            if (!scanned.add(route)) {
                continue;
            }
            refuseRequestsToTopics(route);
            // Any other route declares its subscriptions when Camel creates its consumers.
            if (RouteDefinitions.isKnownInAdvance(route)) {
                consumedBy(route).forEach(endpoint -> declarations.add(endpoint::declaration));
            }
        }
        return declarations;
    }

    private void refuseRequestsToTopics(RouteDefinition route) {
        for (String uri : RouteUris.expectingReply(component.getCamelContext(), route)) {
            if (RouteUris.belongsTo(component, uri)) {
                throw PubsubEndpoint.noReply(URISupport.stripQuery(uri));
            }
        }
    }

    /** This includes what the route polls, since Camel creates a polling consumer only at its first poll. */
    private List<PubsubEndpoint> consumedBy(RouteDefinition route) {
        List<PubsubEndpoint> endpoints = new ArrayList<>();
        ownEndpoint(route.getInput().getEndpointUri()).ifPresent(endpoints::add);
        RouteUris.polledBy(route).forEach((step, uri) -> ownEndpoint(uri).ifPresent(polled -> {
            checkStepsAfter(step, polled);
            endpoints.add(polled);
        }));
        return endpoints;
    }

    private static void checkStepsAfter(ProcessorDefinition<?> poll, PubsubEndpoint polled) {
        RouteChecker checker = new RouteChecker(polled.getCamelContext());
        checker.followAfter(poll);
        Optional<RouteRefusal> refusal = checker.refusal();
        if (polled.getConfiguration().getAckMode() == AckMode.AUTO && refusal.isPresent()) {
            throw new IllegalArgumentException(refusal.get().message("polled from " + polled));
        }
    }

    /** The endpoint of a URI, unless it belongs to another component. */
    private Optional<PubsubEndpoint> ownEndpoint(String given) {
        String uri = EndpointHelper.resolveEndpointUriPropertyPlaceholders(component.getCamelContext(), given);
        if (!RouteUris.belongsTo(component, uri)) {
            return Optional.empty();
        }
        try {
            // The context would refuse a request for the endpoint as circular while it is creating the component.
            return Optional.of((PubsubEndpoint) component.createEndpoint(EndpointHelper.normalizeEndpointUri(uri)));
        } catch (Exception e) {
            throw RuntimeCamelException.wrapRuntimeException(e);
        }
    }
}

package dev.serai.camel;

import static org.apache.camel.model.ProcessorDefinitionHelper.filterTypeInOutputs;

import com.google.common.collect.MapMaker;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.internal.topology.Topology;
import dev.serai.camel.ack.Refusal;
import dev.serai.camel.ack.RouteSurvey;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.camel.CamelContext;
import org.apache.camel.Route;
import org.apache.camel.RuntimeCamelException;
import org.apache.camel.model.PollDefinition;
import org.apache.camel.model.PollEnrichDefinition;
import org.apache.camel.model.ProcessorDefinition;
import org.apache.camel.model.RouteDefinition;
import org.apache.camel.model.language.ConstantExpression;
import org.apache.camel.spi.LifecycleStrategy;
import org.apache.camel.support.EndpointHelper;
import org.apache.camel.support.LanguageSupport;
import org.apache.camel.support.LifecycleStrategySupport;
import org.apache.camel.util.URISupport;
import org.jspecify.annotations.Nullable;

/**
 * Creates every consumer's subscription before any route can publish.
 *
 * <p>A running context builds and starts added routes one by one, so waiting for each consumer would be too late. This
 * reads ahead in the route definitions instead.
 */
final class Declarations {

    private final PubsubComponent component;
    /** Each definition is read once, so one that Camel failed to build does not fail later routes too. */
    private final Set<RouteDefinition> read =
            Collections.newSetFromMap(new MapMaker().weakKeys().makeMap());

    private final LifecycleStrategy watcher = new LifecycleStrategySupport() {
        @Override
        public void onRouteContextCreate(Route route) {
            apply(readAhead(), false);
            if (!RouteSurvey.leadsToRefusal(route)) {
                return;
            }
            for (Route other : component.getCamelContext().getRoutes()) {
                if (other.getConsumer() instanceof PubsubConsumer consumer && isOurs(other)) {
                    consumer.routeAdded(route);
                }
            }
        }
    };

    /** Endpoints whose consumers were created before the component started. */
    private final Set<PubsubEndpoint> waiting = new LinkedHashSet<>();

    /** For each subscription with a {@code deadLetterUri}, the one that holds its dead letters. */
    private final Map<String, Subscription> drains = new HashMap<>();

    private @Nullable Topology file;

    Declarations(PubsubComponent component) {
        this.component = component;
    }

    void start(Topology topology) throws Exception {
        List<PubsubEndpoint> ahead = readAhead();
        synchronized (this) {
            file = topology;
            apply(ahead, true);
        }
        component.getCamelContext().addLifecycleStrategy(watcher);
        component
                .getCamelContext()
                .addStartupListener(new UnservedPush(
                        component.activeBroker(), topology.pushConfigs().keySet()));
    }

    synchronized void stop() {
        file = null;
        read.clear();
        component.getCamelContext().getLifecycleStrategies().remove(watcher);
    }

    /** Declares a new consumer's subscription now, or when the component starts. */
    void declare(PubsubEndpoint endpoint) {
        apply(List.of(endpoint), false);
    }

    synchronized Subscription drainOf(PubsubEndpoint endpoint) {
        return Objects.requireNonNull(drains.get(endpoint.subscriptionName()));
    }

    private synchronized void apply(List<PubsubEndpoint> endpoints, boolean withFile) {
        waiting.addAll(endpoints);
        if (file == null || (waiting.isEmpty() && !withFile)) {
            return;
        }
        List<PubsubEndpoint> fresh = List.copyOf(waiting);
        waiting.clear();

        Set<PubsubEndpoint> all = new LinkedHashSet<>();
        for (Route route : component.getCamelContext().getRoutes()) {
            if (isOurs(route)) {
                all.add((PubsubEndpoint) route.getEndpoint());
            }
        }
        all.addAll(fresh);
        // Merging every source is what finds a conflict. Only what is new needs to reach the broker.
        Topology merged = merge(file, all);
        Topology added = withFile ? merged : merge(Topology.empty(), fresh);
        added.applyTo(component.activeBroker());

        Set<String> consumed =
                all.stream().map(PubsubEndpoint::subscriptionName).collect(Collectors.toSet());
        for (PubsubEndpoint endpoint : fresh) {
            if (endpoint.getConfiguration().getDeadLetterUri() != null) {
                drains.put(endpoint.subscriptionName(), DrainSubscription.declare(endpoint, consumed));
            }
        }
        added.checkDeadLettersAreKept(component.activeBroker());
    }

    private static Topology merge(Topology base, Iterable<PubsubEndpoint> endpoints) {
        Topology merged = base;
        for (PubsubEndpoint endpoint : endpoints) {
            merged = UriSubscription.addTo(merged, endpoint);
        }
        return merged;
    }

    private boolean isOurs(Route route) {
        return route.getEndpoint() instanceof PubsubEndpoint endpoint && component.equals(endpoint.getComponent());
    }

    /** Takes the lock of Camel's model, so is never called under this object's. */
    private List<PubsubEndpoint> readAhead() {
        CamelContext context = component.getCamelContext();
        List<PubsubEndpoint> endpoints = new ArrayList<>();
        for (RouteDefinition route : RouteSurvey.definitions(context)) {
            if (!read.add(route)) {
                continue;
            }
            for (String uri : RouteSurvey.requests(context, route)) {
                if (RouteUris.belongsTo(component, uri)) {
                    throw PubsubEndpoint.noReply(URISupport.stripQuery(uri));
                }
            }
            // Such a route waits for its consumer.
            if (!RouteUris.canBeReadAhead(route)) {
                continue;
            }
            ours(route.getInput().getEndpointUri()).ifPresent(endpoints::add);
            polls(route).forEach((step, uri) -> ours(uri).ifPresent(polled -> {
                checkStepsAfter(step, polled);
                endpoints.add(polled);
            }));
        }
        return endpoints;
    }

    private Optional<PubsubEndpoint> ours(String given) {
        String uri = EndpointHelper.resolveEndpointUriPropertyPlaceholders(component.getCamelContext(), given);
        return RouteUris.belongsTo(component, uri) ? Optional.of(parse(uri)) : Optional.empty();
    }

    /** What a route's steps poll. Camel would create those consumers only for the first poll. */
    private static Map<ProcessorDefinition<?>, String> polls(RouteDefinition route) {
        Map<ProcessorDefinition<?>, String> uris = new LinkedHashMap<>();
        for (PollDefinition poll : filterTypeInOutputs(route.getOutputs(), PollDefinition.class)) {
            uris.put(poll, poll.getEndpointUri());
        }
        for (PollEnrichDefinition poll : filterTypeInOutputs(route.getOutputs(), PollEnrichDefinition.class)) {
            if (poll.getExpression() instanceof ConstantExpression constant) {
                uris.put(poll, constant.getExpression());
            }
        }
        uris.values().removeIf(uri -> uri == null || LanguageSupport.hasSimpleFunction(uri));
        return uris;
    }

    private static void checkStepsAfter(ProcessorDefinition<?> poll, PubsubEndpoint polled) {
        RouteSurvey survey = new RouteSurvey(polled.getCamelContext());
        survey.followAfter(poll);
        Optional<Refusal> refusal = survey.refusal();
        if (polled.getConfiguration().getAckMode() == AckMode.AUTO && refusal.isPresent()) {
            throw new IllegalArgumentException(refusal.get().message("polled from " + polled));
        }
    }

    /** Asking the context for the endpoint would be refused as circular while it is creating the component. */
    private PubsubEndpoint parse(String uri) {
        try {
            return (PubsubEndpoint) component.createEndpoint(EndpointHelper.normalizeEndpointUri(uri));
        } catch (Exception e) {
            throw RuntimeCamelException.wrapRuntimeException(e);
        }
    }
}

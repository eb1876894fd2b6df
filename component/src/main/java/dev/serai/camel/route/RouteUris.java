package dev.serai.camel.route;

import static dev.serai.camel.route.RouteDefinitions.resolve;
import static org.apache.camel.model.ProcessorDefinitionHelper.filterTypeInOutputs;

import com.google.common.base.Splitter;
import java.net.URISyntaxException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.camel.CamelContext;
import org.apache.camel.Component;
import org.apache.camel.ExchangePattern;
import org.apache.camel.NamedNode;
import org.apache.camel.ResolveEndpointFailedException;
import org.apache.camel.model.EnrichDefinition;
import org.apache.camel.model.ExpressionNode;
import org.apache.camel.model.PollDefinition;
import org.apache.camel.model.PollEnrichDefinition;
import org.apache.camel.model.ProcessorDefinition;
import org.apache.camel.model.RouteDefinition;
import org.apache.camel.model.SendDefinition;
import org.apache.camel.model.ToDefinition;
import org.apache.camel.model.ToDynamicDefinition;
import org.apache.camel.model.language.ConstantExpression;
import org.apache.camel.support.EndpointHelper;
import org.apache.camel.support.LanguageSupport;
import org.apache.camel.util.StringHelper;
import org.apache.camel.util.URISupport;
import org.jspecify.annotations.Nullable;

/**
 * Finds endpoint URIs in route definitions. A running context starts a component before it creates any endpoint, so at
 * its start a component can learn its URIs only from there.
 */
public final class RouteUris {

    private RouteUris() {}

    /** A component's URIs, with their property placeholders resolved, but not their Simple functions. */
    public static List<String> of(Component component) {
        CamelContext context = component.getCamelContext();
        return RouteDefinitions.of(context).stream()
                .filter(RouteDefinitions::isKnownInAdvance)
                .flatMap(route -> urisIn(route).stream())
                .filter(Objects::nonNull)
                .flatMap(uri -> resolved(context, uri).stream())
                .filter(uri -> belongsTo(component, uri))
                .toList();
    }

    /** Whether the scheme of a URI is a name of this component. */
    public static boolean belongsTo(Component component, String uri) {
        return component.equals(component.getCamelContext().hasComponent(StringHelper.before(uri, ":", uri)));
    }

    /**
     * A URI's options. It is empty if they are computed for each exchange, or are malformed, which Camel will report.
     */
    public static Optional<Map<String, Object>> optionsOf(String uri) {
        String query = Objects.requireNonNullElse(URISupport.extractQuery(uri), "");
        if (LanguageSupport.hasSimpleFunction(query)) {
            return Optional.empty();
        }
        try {
            Map<String, Object> options = new HashMap<>(URISupport.parseQuery(query));
            URISupport.resolveRawParameterValues(options);
            return Optional.of(options);
        } catch (URISyntaxException | IllegalArgumentException e) {
            return Optional.empty();
        }
    }

    /** One option of a URI, unless it is computed for each exchange. The other options may be. */
    public static Optional<String> optionOf(String uri, String name) {
        return Splitter.on('&')
                .splitToStream(Objects.requireNonNullElse(URISupport.extractQuery(uri), ""))
                .filter(option -> option.startsWith(name + "="))
                .findFirst()
                .flatMap(option -> optionsOf("?" + option))
                .map(options -> String.valueOf(options.get(name)));
    }

    /** The URIs from which a route expects a reply, because the step that sends to them says {@code InOut}. */
    public static List<String> expectingReply(CamelContext context, RouteDefinition route) {
        List<String> uris = new ArrayList<>();
        for (NamedNode step : RouteDefinitions.steps(route)) {
            if (step instanceof ToDefinition to && isInOut(context, to.getPattern(), route)) {
                uris.add(resolve(context, to.getEndpointUri(), route));
            } else if (step instanceof ToDynamicDefinition to && isInOut(context, to.getPattern(), route)) {
                uris.add(resolve(context, RouteDefinitions.uriOf(to), route));
            }
        }
        return uris;
    }

    private static boolean isInOut(CamelContext context, @Nullable String pattern, RouteDefinition route) {
        return pattern != null && resolve(context, pattern, route).equalsIgnoreCase(ExchangePattern.InOut.name());
    }

    /** The fixed URIs that a route polls, by the step that polls them. */
    public static Map<ProcessorDefinition<?>, String> polledBy(RouteDefinition route) {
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

    private static Optional<String> resolved(CamelContext context, String uri) {
        try {
            return Optional.ofNullable(EndpointHelper.resolveEndpointUriPropertyPlaceholders(context, uri));
        } catch (ResolveEndpointFailedException e) {
            // A dynamic URI may name a property only at run time. Any other fails where Camel builds its route.
            return Optional.empty();
        }
    }

    private static List<String> urisIn(RouteDefinition route) {
        List<String> uris = new ArrayList<>();
        uris.add(route.getInput().getEndpointUri());
        for (SendDefinition<?> send : filterTypeInOutputs(route.getOutputs(), SendDefinition.class)) {
            uris.add(send.getEndpointUri());
        }
        for (ToDynamicDefinition send : filterTypeInOutputs(route.getOutputs(), ToDynamicDefinition.class)) {
            uris.add(send.getUri());
        }
        for (PollDefinition poll : filterTypeInOutputs(route.getOutputs(), PollDefinition.class)) {
            uris.add(poll.getEndpointUri());
        }
        for (ExpressionNode step : filterTypeInOutputs(route.getOutputs(), ExpressionNode.class)) {
            if ((step instanceof EnrichDefinition || step instanceof PollEnrichDefinition)
                    && step.getExpression() != null) {
                uris.add(step.getExpression().getExpression());
            }
        }
        return uris;
    }
}

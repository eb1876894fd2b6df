package dev.serai.camel;

import static org.apache.camel.model.ProcessorDefinitionHelper.filterTypeInOutputs;

import dev.serai.camel.ack.RouteSurvey;
import java.net.URISyntaxException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.camel.CamelContext;
import org.apache.camel.Component;
import org.apache.camel.ResolveEndpointFailedException;
import org.apache.camel.model.EnrichDefinition;
import org.apache.camel.model.ExpressionNode;
import org.apache.camel.model.PollDefinition;
import org.apache.camel.model.PollEnrichDefinition;
import org.apache.camel.model.RouteDefinition;
import org.apache.camel.model.SendDefinition;
import org.apache.camel.model.ToDynamicDefinition;
import org.apache.camel.support.EndpointHelper;
import org.apache.camel.support.LanguageSupport;
import org.apache.camel.util.StringHelper;
import org.apache.camel.util.URISupport;

/** Finds a component's URIs in the route definitions, since a running context starts it before it makes an endpoint. */
final class RouteUris {

    private RouteUris() {}

    /** They have their property placeholders resolved, but not their Simple functions. */
    static List<String> of(Component component) {
        CamelContext context = component.getCamelContext();
        return RouteSurvey.definitions(context).stream()
                .filter(RouteUris::canBeReadAhead)
                .flatMap(route -> urisIn(route).stream())
                .filter(Objects::nonNull)
                .flatMap(uri -> resolved(context, uri).stream())
                .filter(uri -> belongsTo(component, uri))
                .toList();
    }

    /** Only Camel can tell what a template or a precondition comes to. */
    static boolean canBeReadAhead(RouteDefinition route) {
        return route.getTemplateParameters() == null && route.getPrecondition() == null;
    }

    static boolean belongsTo(Component component, String uri) {
        return component.equals(component.getCamelContext().hasComponent(StringHelper.before(uri, ":", uri)));
    }

    /** A URI's options, unless they are computed for each exchange, or malformed, which is for Camel to report. */
    static Optional<Map<String, Object>> optionsOf(String uri) {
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

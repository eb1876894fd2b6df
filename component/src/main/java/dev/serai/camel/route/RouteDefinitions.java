package dev.serai.camel.route;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.apache.camel.CamelContext;
import org.apache.camel.NamedNode;
import org.apache.camel.model.Model;
import org.apache.camel.model.ProcessorDefinitionHelper;
import org.apache.camel.model.RouteDefinition;
import org.apache.camel.model.ToDynamicDefinition;
import org.jspecify.annotations.Nullable;

/** Helpers for reading Camel's route definitions. */
public final class RouteDefinitions {

    private RouteDefinitions() {}

    /** The context's route definitions, including those that it is about to turn into routes. */
    public static List<RouteDefinition> of(CamelContext context) {
        Model model = context.getCamelContextExtension().getContextPlugin(Model.class);
        return model == null ? List.of() : List.copyOf(model.getRouteDefinitions());
    }

    /** Whether a definition is final before Camel builds it. One that has a template or a precondition is not. */
    public static boolean isKnownInAdvance(RouteDefinition route) {
        return route.getTemplateParameters() == null && route.getPrecondition() == null;
    }

    /** All steps of a route, at any depth. */
    public static Collection<NamedNode> steps(RouteDefinition route) {
        return ProcessorDefinitionHelper.filterTypeInOutputs(route.getOutputs(), NamedNode.class);
    }

    /** The URI of a {@code toD}, whether it was given as text or with the endpoint DSL. */
    public static String uriOf(ToDynamicDefinition to) {
        return to.getEndpointProducerBuilder() != null
                ? to.getEndpointProducerBuilder().getRawUri()
                : to.getUri();
    }

    /** Replaces the property placeholders in a text, and the template parameters of its route if that has any. */
    public static String resolve(CamelContext context, String text, @Nullable RouteDefinition route) {
        String result = text;
        if (route != null && route.getTemplateParameters() != null) {
            for (Map.Entry<String, Object> parameter :
                    route.getTemplateParameters().entrySet()) {
                result = result.replace("{{" + parameter.getKey() + "}}", String.valueOf(parameter.getValue()));
            }
        }
        try {
            String resolved = context.resolvePropertyPlaceholders(result);
            return resolved != null ? resolved.trim() : "";
        } catch (IllegalArgumentException e) {
            // Camel reports a placeholder that has no value when it builds that route.
            return result;
        }
    }
}

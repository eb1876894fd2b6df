package dev.serai.routes.bridge;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import dev.serai.broker.internal.text.Secrets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.TreeMap;
import org.apache.camel.CamelContext;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.builder.TemplatedRouteBuilder;
import org.apache.camel.model.Model;
import org.apache.camel.model.RouteDefinition;
import org.apache.camel.model.RouteTemplateDefinition;
import org.apache.camel.util.StringHelper;

/** Adds a route template for each source and target, such as {@code kafka-to-pubsub}. Adding it twice does no harm. */
public final class BridgeTemplates extends RouteBuilder {

    private static final String NAME = "name";
    private static final String TO_TOPIC = "toTopic";
    private static final String FROM_SUBSCRIPTION = "fromSubscription";

    /** Carries a whole definition from a serai.yaml, as an object, so that Camel parses none of its values. */
    private static final String DEFINITION = "seraiDefinition";

    /** Creates the builder. */
    public BridgeTemplates() {}

    @Override
    public void configure() {
        // Camel Quarkus would not find it through a service file.
        if (getContext().hasComponent(BridgeComponent.SCHEME) == null) {
            getContext().addComponent(BridgeComponent.SCHEME, new BridgeComponent());
        }
        typesByTemplate().values().forEach(this::addTemplate);
    }

    static Map<String, SourceType> sourceTypes() {
        return load(SourceType.class);
    }

    static Map<String, TargetType> targetTypes() {
        return load(TargetType.class);
    }

    static Map<String, ConnectorType> typesByTemplate() {
        return Maps.uniqueIndex(
                Iterables.<ConnectorType>concat(
                        sourceTypes().values(), targetTypes().values()),
                BridgeTemplates::idOf);
    }

    static void addRoute(CamelContext camel, String routeId, BridgeDefinition bridge) {
        TemplatedRouteBuilder.builder(camel, idOf(bridge.type()))
                .routeId(routeId)
                .parameter(NAME, bridge.name())
                .parameter(resourceOf(bridge.type()), bridge.resource())
                .parameter(DEFINITION, bridge)
                .add();
    }

    /** Every bridge that has been added to a context, even if its route is yet to be built. */
    static List<BridgeDefinition> declaredIn(CamelContext camel) {
        Map<String, ConnectorType> types = typesByTemplate();
        List<BridgeDefinition> declared = new ArrayList<>();
        for (RouteDefinition route : List.copyOf(
                camel.getCamelContextExtension().getContextPlugin(Model.class).getRouteDefinitions())) {
            ConnectorType type = route.getRouteTemplateContext() == null
                    ? null
                    : types.get(StringHelper.between(route.getEndpointUrl(), BridgeComponent.SCHEME + ":", "/"));
            if (type != null) {
                declared.add(definitionOf(camel, route, type));
            }
        }
        return declared;
    }

    /** Reads the parameters of the template that made this route. */
    static BridgeDefinition definitionOf(CamelContext camel, RouteDefinition route, ConnectorType type) {
        Map<String, Object> parameters = route.getRouteTemplateContext().getParameters();
        if (parameters.get(DEFINITION) instanceof BridgeDefinition fromFile) {
            return fromFile;
        }
        String place = "Template " + idOf(type) + " in route '" + route.getRouteId() + "'";
        Map<String, Setting> values = new HashMap<>();
        nested(parameters)
                .forEach((key, value) ->
                        values.put(key, new ParameterSetting(camel, place + ", parameter " + key, key, value)));
        Setting name = requireNonNull(values.remove(NAME));
        Setting resource = requireNonNull(values.remove(resourceOf(type)));
        BridgeDefinition.checkName(name.text(), name::error);
        values.values().forEach(value -> value.checkKey(BridgeDefinition.keysOf(type)));
        return new BridgeDefinition(
                type,
                new Settings(
                        name.text(),
                        type,
                        values,
                        message -> new IllegalArgumentException(place + ": " + Secrets.mask(message))),
                resource,
                List::of);
    }

    /** Gathers {@code options.a} and {@code options.b} into a map under {@code options}. */
    private static Map<String, Object> nested(Map<String, Object> parameters) {
        Map<String, Object> values = new HashMap<>();
        Map<String, Map<String, Object>> groups = new HashMap<>();
        parameters.forEach((given, value) -> {
            String key = StringHelper.dashToCamelCase(StringHelper.before(given, ".", given));
            if (given.contains(".")) {
                groups.computeIfAbsent(key, unused -> new TreeMap<>()).put(StringHelper.after(given, "."), value);
            } else {
                values.put(key, value);
            }
        });
        groups.forEach((key, group) -> {
            if (values.put(key, group) != null) {
                throw new IllegalArgumentException(
                        "Give either the parameter " + key + " or parameters " + key + ".NAME, not both.");
            }
        });
        return values;
    }

    private void addTemplate(ConnectorType type) {
        Model model = getContext().getCamelContextExtension().getContextPlugin(Model.class);
        if (model.getRouteTemplateDefinition(idOf(type)) != null) {
            return;
        }
        type.install(getContext());
        RouteTemplateDefinition template = routeTemplate(idOf(type));
        template.description(
                        (type instanceof TargetType ? "Sends a subscription to " : "Feeds a topic from ") + type.name())
                .templateParameter(NAME)
                .templateParameter(resourceOf(type));
        BridgeDefinition.keysOf(type).forEach(template::templateOptionalParameter);
        template.from(BridgeComponent.SCHEME + ":" + idOf(type) + "/{{" + NAME + "}}")
                // The bridge retries a failed batch itself, from its checkpoint.
                .errorHandler(noErrorHandler())
                .process(new BatchCommit.Step());
    }

    private static String idOf(ConnectorType type) {
        return type instanceof TargetType target ? target.template() : type.name() + "-to-pubsub";
    }

    private static String resourceOf(ConnectorType type) {
        return type instanceof TargetType ? FROM_SUBSCRIPTION : TO_TOPIC;
    }

    private static <T extends ConnectorType> Map<String, T> load(Class<T> kind) {
        Map<String, T> types = new TreeMap<>();
        ServiceLoader.load(kind).forEach(type -> types.put(type.name(), type));
        return types;
    }
}

package dev.serai.routes.bridge;

import static dev.serai.routes.bridge.BridgeDefinition.SUBSCRIPTION;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Sets;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.yaml.YamlNode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.camel.CamelContext;
import org.apache.camel.RuntimeCamelException;

/** The {@code bridges} section of a serai.yaml, and the status of the bridges in a Camel context. */
public final class Bridges {

    /** No bridges, which still adds the templates. */
    public static final Bridges NONE = new Bridges(List.of());

    private static final String FROM = "from";
    private static final String TO = "to";
    private static final String TOPIC = "topic";

    private final List<BridgeDefinition> definitions;

    private Bridges(List<BridgeDefinition> definitions) {
        this.definitions = definitions;
    }

    /**
     * Reads the bridges of a serai.yaml, which may have none.
     *
     * @throws BrokerException with the file and line of a mistake
     */
    public static Bridges read(Path file) {
        return of(YamlNode.read(file));
    }

    /** As {@link #read}, for a file that is already parsed. */
    public static Bridges of(YamlNode file) {
        List<BridgeDefinition> definitions = new ArrayList<>();
        YamlNode section = file.entries().get("bridges");
        if (section != null) {
            section.entries().forEach((name, bridge) -> definitions.add(define(name, bridge, () -> definitions)));
        }
        return new Bridges(definitions);
    }

    /** The status of every bridge in the context, however it was added, in the order of their names. */
    public static List<BridgeStatus> status(CamelContext camel) {
        return Bridge.all(camel).stream()
                .map(bridge -> bridge.tracker().status())
                .sorted(Comparator.comparing(BridgeStatus::name))
                .toList();
    }

    /** The id of the route that {@link #addTo} makes for a bridge. */
    public static String routeId(String bridge) {
        return "bridge-" + bridge;
    }

    /** Adds the {@link BridgeTemplates}, and a route for each bridge. They use the context's {@code pubsub} component. */
    public void addTo(CamelContext camel) {
        try {
            camel.addRoutes(new BridgeTemplates());
        } catch (Exception e) {
            throw RuntimeCamelException.wrapRuntimeException(e);
        }
        definitions.forEach(bridge -> BridgeTemplates.addRoute(camel, routeId(bridge.name()), bridge));
    }

    List<BridgeDefinition> definitions() {
        return definitions;
    }

    private static BridgeDefinition define(String name, YamlNode bridge, Supplier<List<BridgeDefinition>> file) {
        BridgeDefinition.checkName(name, bridge::error);
        Map<String, YamlNode> ends = bridge.entries(List.of(FROM, TO));
        YamlNode from = ends.get(FROM);
        YamlNode to = ends.get(TO);
        if (from == null || to == null) {
            throw bridge.error("The bridge '" + name + "' needs both 'from' and 'to'.");
        }
        Map<String, SourceType> sources = BridgeTemplates.sourceTypes();
        Map<String, TargetType> targets = BridgeTemplates.targetTypes();
        Map.Entry<String, YamlNode> start = only(FROM, from, Sets.union(sources.keySet(), Set.of(SUBSCRIPTION)));
        if (start.getKey().equals(SUBSCRIPTION)) {
            if (to.entries().containsKey(TOPIC)) {
                throw to.error("A bridge from a subscription goes to one of " + String.join(", ", targets.keySet())
                        + ". To copy between topics, use a Camel route.");
            }
            Map.Entry<String, YamlNode> end = only(TO, to, targets.keySet());
            return define(
                    name,
                    requireNonNull(targets.get(end.getKey())),
                    end.getValue(),
                    new FileSetting(SUBSCRIPTION, start.getValue()),
                    file);
        }
        YamlNode topic = to.entries().get(TOPIC);
        if (topic == null) {
            throw to.error(
                    "'to' needs a topic, as in 'to: {topic: orders}'. Only a bridge from a subscription goes elsewhere.");
        }
        to.entries(List.of(TOPIC));
        return define(
                name,
                requireNonNull(sources.get(start.getKey())),
                start.getValue(),
                new FileSetting(TOPIC, topic),
                file);
    }

    private static BridgeDefinition define(
            String name, ConnectorType type, YamlNode end, Setting resource, Supplier<List<BridgeDefinition>> file) {
        end.entries(BridgeDefinition.keysOf(type));
        return new BridgeDefinition(
                type,
                new Settings(name, type, new FileSetting(type.name(), end).entries(), end::error),
                resource,
                file);
    }

    private static Map.Entry<String, YamlNode> only(String key, YamlNode end, Set<String> choices) {
        Map<String, YamlNode> given = end.entries(choices);
        if (given.size() != 1) {
            throw end.error("'" + key + "' takes exactly one of " + String.join(", ", choices) + ".");
        }
        return given.entrySet().iterator().next();
    }
}

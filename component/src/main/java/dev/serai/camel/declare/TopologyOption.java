package dev.serai.camel.declare;

import dev.serai.broker.internal.text.Utf8Paths;
import dev.serai.broker.internal.topology.Topology;
import dev.serai.broker.internal.yaml.YamlNode;
import org.apache.camel.CamelContext;
import org.jspecify.annotations.Nullable;

/** Reads the file that a component's {@code topology} option names. */
public final class TopologyOption {

    private static final String CLASS_PATH = "classpath:";
    private static final String FILE = "file:";

    private TopologyOption() {}

    /** Reads a path, {@code file:PATH} or {@code classpath:NAME}. Without a location, the result declares nothing. */
    public static Topology read(CamelContext context, @Nullable String location) {
        if (location == null) {
            return Topology.empty();
        }
        if (location.startsWith(CLASS_PATH)) {
            return Topology.of(YamlNode.readResource(
                    location.substring(CLASS_PATH.length()), context.getClassResolver()::loadResourceAsStream));
        }
        return Topology.read(Utf8Paths.of(location.startsWith(FILE) ? location.substring(FILE.length()) : location));
    }
}

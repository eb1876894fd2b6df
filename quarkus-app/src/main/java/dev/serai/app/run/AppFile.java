package dev.serai.app.run;

import dev.serai.broker.internal.topology.Topology;
import dev.serai.broker.internal.yaml.YamlNode;
import dev.serai.routes.bridge.Bridges;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The parts of a serai.yaml that the app uses itself.
 *
 * @param path the file; null when running without one
 * @param routes its Camel route files
 */
record AppFile(@Nullable Path path, List<Path> routes, Bridges bridges) {

    static AppFile none() {
        return new AppFile(null, List.of(), Bridges.NONE);
    }

    static AppFile read(Path path) {
        YamlNode root = YamlNode.read(path);
        // The component applies the topology later. This only reports a mistake in it before Quarkus starts.
        Topology.of(root);
        Map<String, YamlNode> sections = root.entries();
        YamlNode routes = sections.get("routes");
        return new AppFile(path, routes == null ? List.of() : routeFiles(routes), Bridges.of(root));
    }

    /** The directory that relative paths start from. */
    Path directory() {
        return (path == null ? Path.of("") : path.resolveSibling(""))
                .toAbsolutePath()
                .normalize();
    }

    private static List<Path> routeFiles(YamlNode list) {
        List<Path> files = new ArrayList<>();
        for (YamlNode item : list.items()) {
            Path file = item.path().normalize();
            if (!file.toString().endsWith(".yaml")) {
                throw item.error(
                        "A route file holds Camel's YAML DSL, and its name ends in .yaml: rename " + file + ".");
            }
            if (!Files.isRegularFile(file)) {
                throw item.error("The route file " + file + " does not exist; paths are relative to this file.");
            }
            if (files.contains(file)) {
                throw item.error("The route file " + file + " is listed twice: keep one of them.");
            }
            // Camel would take anything else for a file with no routes, and say nothing.
            YamlNode routes = YamlNode.read(file);
            if (!routes.isList()) {
                throw routes.error("A route file is a list: begin each route with '- route:' or '- from:'.");
            }
            files.add(file);
        }
        return List.copyOf(files);
    }
}

package dev.serai.app.run;

import com.google.common.base.Throwables;
import dev.serai.app.cli.CommandFailure;
import dev.serai.app.cli.FailureMessages;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.camel.CamelContext;
import org.apache.camel.FailedToCreateRouteException;
import org.apache.camel.FailedToStartRouteException;
import org.apache.camel.RuntimeCamelException;
import org.apache.camel.model.ModelCamelContext;
import org.apache.camel.spi.Resource;
import org.apache.camel.support.LoggerHelper;
import org.apache.camel.support.PluginHelper;
import org.apache.camel.support.ResourceHelper;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;

/** Loads Camel YAML files, and traces a failure back to its place in them. */
final class RouteFiles {

    private RouteFiles() {}

    /** Loads each file by its path. Camel's own include pattern would treat a comma or a star in a path as syntax. */
    static void load(CamelContext context, List<Path> files) {
        try {
            List<Resource> resources = new ArrayList<>();
            for (Path file : files) {
                resources.add(ResourceHelper.fromBytes("file:" + file, Files.readAllBytes(file)));
            }
            PluginHelper.getRoutesLoader(context).loadRoutes(resources);
        } catch (Exception e) {
            throw RuntimeCamelException.wrapRuntimeException(e);
        }
    }

    static CommandFailure explain(CamelContext context, Exception failure) {
        String place = "";
        String problem = FailureMessages.problem(failure);
        // The innermost place is the most exact.
        for (Throwable cause : Throwables.getCausalChain(failure)) {
            if (cause instanceof FailedToCreateRouteException route) {
                place = inRoute(context, route.getRouteId());
            } else if (cause instanceof FailedToStartRouteException route) {
                place = inRoute(context, route.getRouteId());
            } else if (cause instanceof MarkedYamlEngineException yaml) {
                place = yaml.getProblemMark()
                        .map(at -> "%s:%s:%s: "
                                .formatted(
                                        LoggerHelper.stripScheme(at.getName()), at.getLine() + 1, at.getColumn() + 1))
                        .orElse(place);
                if (yaml.getCause() == null) {
                    // The whole message quotes the line, which may hold a secret.
                    problem = yaml.getProblem();
                }
            }
        }
        return new CommandFailure(place + problem, failure);
    }

    private static String inRoute(CamelContext context, String id) {
        String location = LoggerHelper.getSourceLocation(((ModelCamelContext) context).getRouteDefinition(id));
        return (location == null ? "" : LoggerHelper.stripScheme(location) + ": ") + "The route '" + id
                + "' cannot start. ";
    }
}

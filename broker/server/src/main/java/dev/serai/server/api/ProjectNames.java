package dev.serai.server.api;

import static dev.serai.server.api.Statuses.invalid;

import com.google.protobuf.Message;
import dev.serai.broker.Broker;
import dev.serai.broker.internal.rules.Names;
import java.util.UUID;

/** Reads and checks the project names in requests. */
final class ProjectNames {

    private static final String PREFIX = "projects/";
    private static final String ALL = PREFIX + Broker.ALL_PROJECTS;

    private ProjectNames() {}

    /** The id in {@code projects/ID}. */
    static String id(String field, String name) {
        if (!name.startsWith(PREFIX)) {
            throw invalid(field + " is not valid: write it as projects/PROJECT.");
        }
        String id = name.substring(PREFIX.length());
        Names.checkProject(id);
        return id;
    }

    /** A new name in the project of another resource, for a request that leaves the choice to the server. */
    static String generateName(String otherResource, String kind) {
        return PREFIX + Names.project(otherResource) + "/" + kind + "s/" + kind + "-" + UUID.randomUUID();
    }

    /** Refuses the project id that a broker would read as "all projects". */
    static void refuseWildcard(Message request) {
        request.getAllFields().forEach((field, value) -> {
            if (value instanceof Message nested) {
                refuseWildcard(nested);
            } else if (value instanceof String name && (name.equals(ALL) || name.startsWith(ALL + "/"))) {
                throw invalid(field.getName() + " has the project id '" + Broker.ALL_PROJECTS + "': name a project.");
            }
        });
    }
}

package dev.serai.server.rest;

import static dev.serai.server.api.Statuses.invalid;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.gson.JsonObject;
import java.net.URLDecoder;
import java.util.List;
import java.util.Set;

/**
 * The parts of a request's URI, such as {@code /v1/projects/shop/topics/orders:publish?alt=json}, still
 * percent-encoded.
 *
 * @param verb what follows a colon in the last segment; empty if nothing does
 */
record RequestUri(String path, String verb, String query) {

    /** Google's clients add these, and others that begin with a dollar sign. They mean nothing here. */
    private static final Set<String> SYSTEM_PARAMETERS = Set.of("alt", "prettyPrint", "key", "quotaUser");

    static RequestUri of(String uri) {
        List<String> parts = Splitter.on('?').limit(2).splitToList(uri);
        String path = parts.get(0);
        String query = parts.size() > 1 ? parts.get(1) : "";
        // A project id may hold a colon too.
        int colon = path.indexOf(':', path.lastIndexOf('/'));
        return colon < 0
                ? new RequestUri(path, "", query)
                : new RequestUri(path.substring(0, colon), path.substring(colon + 1), query);
    }

    /** In a path, unlike a query, a plus sign is itself. */
    static String decodePath(String part) {
        return decode(part.replace("+", "%2B"));
    }

    JsonObject parameters() {
        JsonObject parameters = new JsonObject();
        for (String pair : Splitter.on('&').omitEmptyStrings().split(query)) {
            List<String> parts = Splitter.on('=').limit(2).splitToList(pair);
            String name = decode(parts.get(0));
            if (!name.startsWith("$") && !SYSTEM_PARAMETERS.contains(name)) {
                parameters.addProperty(name, parts.size() > 1 ? decode(parts.get(1)) : "");
            }
        }
        return parameters;
    }

    private static String decode(String text) {
        try {
            return URLDecoder.decode(text, UTF_8);
        } catch (IllegalArgumentException malformed) {
            throw invalid("The URL has a % that is not followed by two hex digits: write a percent sign as %25.");
        }
    }
}

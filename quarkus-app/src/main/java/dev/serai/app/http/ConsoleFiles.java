package dev.serai.app.http;

import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerResponse;

/**
 * The access rule and the headers for the web console's files, which Quarkus serves from {@code META-INF/resources}.
 */
final class ConsoleFiles {

    /** Trusted types with no policy make the browser refuse any string that a script tries to turn into markup. */
    private static final String POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
            + " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
            + " require-trusted-types-for 'script'; trusted-types 'none'";

    private ConsoleFiles() {}

    /** Whether a normalized path is such a file. These need no token: they hold no secret, and a browser sends none. */
    static boolean include(String path) {
        return path.equals("/") || path.startsWith("/console/") || path.startsWith("/webjars/uplot/");
    }

    static void addHeaders(HttpServerResponse response) {
        response.putHeader("Content-Security-Policy", POLICY)
                .putHeader("X-Content-Type-Options", "nosniff")
                .putHeader("Referrer-Policy", "same-origin")
                // Otherwise a browser would mix the scripts of two versions after an upgrade.
                .putHeader(HttpHeaders.CACHE_CONTROL, "no-cache");
    }
}

package dev.serai.server.rest;

import static java.util.stream.Collectors.joining;

import com.google.protobuf.ByteString;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.server.api.AdminApi;
import dev.serai.server.api.CallContext;
import dev.serai.server.api.IamService;
import dev.serai.server.api.PubsubApi;
import dev.serai.server.api.Statuses;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Answers the HTTP requests under {@code /v1/} and {@code /admin/v1/}. No call blocks, so a server may make them on
 * its event loop.
 */
public final class RestApi {

    private static final String ADMIN = "/admin/v1/";
    private static final int MAX_BYTES_OF_ALL_BODIES = 64 << 20;

    private final List<RestMethod> methods;
    private final AdminApi admin;
    private final Executor workers;
    private final Semaphore freeBytes = new Semaphore(MAX_BYTES_OF_ALL_BODIES);

    /** The workers parse and print JSON, which may take long for a large request. */
    public RestApi(PubsubApi api, AdminApi admin, Executor workers) {
        this.admin = admin;
        this.workers = workers;
        methods = api.unaryMethods().stream().map(RestMethod::new).toList();
    }

    /** Whether a path is this API's to answer. */
    public static boolean serves(String path) {
        return path.startsWith("/v1/") || path.startsWith(ADMIN);
    }

    /**
     * Starts a call whose body is still to come.
     *
     * @param pathAndQuery as they were sent, still percent-encoded
     * @param headers returns a header's value, or null
     * @throws BrokerException if there is no such method; {@link RestResponse#failure} makes that a response
     */
    public RestCall open(String httpMethod, String pathAndQuery, Function<String, @Nullable String> headers) {
        // Java's HttpURLConnection cannot send PATCH, so Google's client for it sends this.
        String method = httpMethod.equals("POST")
                ? Objects.requireNonNullElse(headers.apply("X-HTTP-Method-Override"), httpMethod)
                : httpMethod;
        RequestUri uri = RequestUri.of(pathAndQuery);
        boolean gzipped = "gzip".equalsIgnoreCase(headers.apply("Content-Encoding"));
        CallContext context = CallContext.ofRest();
        if (uri.path().startsWith(ADMIN)) {
            return new RestCall(
                    admin(httpMethod, uri, headers.apply("Content-Type")), context, gzipped, freeBytes, workers);
        }
        RestMethod restMethod = find(method, uri);
        return new RestCall(body -> restMethod.call(uri, body, context), context, gzipped, freeBytes, workers);
    }

    private Function<ByteString, CompletableFuture<RestResponse>> admin(
            String httpMethod, RequestUri uri, @Nullable String contentType) {
        AdminApi.Method method = admin.method(uri.path().substring(ADMIN.length()));
        if (!httpMethod.equals("POST")) {
            throw new BrokerException(Code.NOT_FOUND, "This path takes POST, not " + httpMethod + ".");
        }
        // No HTML form can send this type, and another site's script must ask first.
        if (contentType == null || !contentType.matches("(?i)application/json\\s*(;.*)?")) {
            throw Statuses.invalid("Send the header 'Content-Type: application/json'.");
        }
        if (!uri.query().isEmpty()) {
            throw Statuses.invalid("The Admin API takes no query: put every field in the body.");
        }
        return body -> method.call(body).thenApply(RestResponse::success);
    }

    private RestMethod find(String httpMethod, RequestUri uri) {
        if (IamService.METHODS.stream().anyMatch(uri.verb()::equalsIgnoreCase)) {
            throw IamService.refusal();
        }
        List<RestMethod> atPath =
                methods.stream().filter(restMethod -> restMethod.matches(uri)).toList();
        return atPath.stream()
                .filter(restMethod -> restMethod.httpMethod().equals(httpMethod))
                .findAny()
                .orElseThrow(() -> new BrokerException(
                        Code.NOT_FOUND,
                        atPath.isEmpty()
                                ? "Pub/Sub has no method at this path; one looks like"
                                        + " /v1/projects/PROJECT/topics/TOPIC:publish."
                                : "This path takes "
                                        + atPath.stream()
                                                .map(RestMethod::httpMethod)
                                                .collect(joining(" or ")) + ", not "
                                        + httpMethod + "."));
    }
}

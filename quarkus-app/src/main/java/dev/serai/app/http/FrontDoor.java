package dev.serai.app.http;

import static java.util.function.Function.identity;
import static java.util.stream.Collectors.toUnmodifiableMap;

import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Capability;
import dev.serai.server.api.Access;
import dev.serai.server.api.AdminApi;
import dev.serai.server.api.Limits;
import dev.serai.server.api.PubsubApi;
import dev.serai.server.api.ServerTimeouts;
import dev.serai.server.api.Statuses;
import dev.serai.server.push.PushOptions;
import dev.serai.server.push.PushService;
import dev.serai.server.rest.RestApi;
import dev.serai.server.rest.RestResponse;
import io.grpc.BindableService;
import io.grpc.ServerMethodDefinition;
import io.quarkus.runtime.ShutdownDelayInitiatedEvent;
import io.quarkus.vertx.http.HttpServerOptionsCustomizer;
import io.quarkus.vertx.http.runtime.RouteConstants;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.net.HostAndPort;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Sees every request first: it applies the access rules, answers Pub/Sub's calls, and passes the rest to Quarkus. */
@Singleton
public class FrontDoor implements HttpServerOptionsCustomizer {

    private static final String JWKS = "/.well-known/jwks.json";
    private static final String HEALTH = "/q/health";

    /** Ahead of Quarkus's limit on bodies, which answers with a bare 413, and of every other route. */
    private static final int ORDER = RouteConstants.ROUTE_ORDER_BODY_HANDLER + 1;

    private record Serving(
            PubsubApi api, Map<String, ServerMethodDefinition<?, ?>> grpcByPath, RestApi rest, PushService push) {}

    private final Access access;
    private final ExecutorService workers;
    private volatile @Nullable Serving serving;

    /** All that is served where the broker is elsewhere: the gRPC methods that show this process's bridges. */
    private volatile @Nullable Map<String, ServerMethodDefinition<?, ?>> bridgeMethods;

    FrontDoor(Access access, ExecutorService workers) {
        this.access = access;
        this.workers = workers;
    }

    /** Starts to serve a broker and to push, and tells whether it can. Until then, calls are told to try again. */
    public boolean open(Broker broker, String project, PushOptions pushOptions) {
        AdminApi admin = new AdminApi(broker, project, access.isOpenToOtherMachines());
        if (!broker.capabilities().contains(Capability.SERVING)) {
            bridgeMethods = byPath(Stream.of(admin));
            return false;
        }
        PubsubApi api = new PubsubApi(broker, ServerTimeouts.DEFAULT);
        PushService push = PushService.start(broker, pushOptions, api.pendingPublishes());
        serving = new Serving(
                api,
                byPath(Stream.concat(api.services().stream(), Stream.of(admin))),
                new RestApi(api, admin, workers),
                push);
        return true;
    }

    /** See {@link PushService#requestCounts}. */
    public Map<String, Map<String, Long>> pushRequestCounts() {
        return serving().push().requestCounts();
    }

    /** Ends streams with {@code UNAVAILABLE}, and stops pushing. */
    public void close() {
        Serving open = serving;
        if (open != null) {
            open.api().close();
            open.push().close();
        }
    }

    @Override
    public void customizeHttpServer(HttpServerOptions options) {
        if (options.getInitialSettings() != null) {
            options.getInitialSettings()
                    .setMaxConcurrentStreams(Limits.MAX_CALLS_PER_CONNECTION)
                    .setInitialWindowSize(Limits.STREAM_WINDOW_BYTES);
        }
        // Netty refills it when half is read, so the calls that wait for their turn must never hold half.
        options.setHttp2ConnectionWindowSize(4 * Limits.MAX_CALLS_PER_CONNECTION * Limits.STREAM_WINDOW_BYTES);
        // A client resets each stream that it stops, and Vert.x takes a few hundred of those for an attack.
        options.setHttp2RstFloodMaxRstFramePerWindow(10 * Limits.MAX_CALLS_PER_CONNECTION);
    }

    @Override
    public void customizeHttpsServer(HttpServerOptions options) {
        customizeHttpServer(options);
    }

    void install(@Observes Router router) {
        router.route().order(ORDER).handler(this::handle);
    }

    /** Quarkus closes its connections before it announces the shutdown itself. */
    void beforeConnectionsClose(@Observes ShutdownDelayInitiatedEvent event) {
        close();
    }

    private void handle(RoutingContext context) {
        HttpServerRequest request = context.request();
        String type = request.getHeader(HttpHeaders.CONTENT_TYPE);
        if (request.version() == HttpVersion.HTTP_2 && type != null && type.startsWith(GrpcCall.CONTENT_TYPE)) {
            handleGrpc(context);
            return;
        }
        try {
            handleHttp(context);
        } catch (BrokerException refusal) {
            JsonCalls.respond(request, RestResponse.failure(refusal));
        }
    }

    private void handleGrpc(RoutingContext context) {
        HttpServerRequest request = context.request();
        ServerMethodDefinition<?, ?> method;
        try {
            access.checkGrpc(request.getHeader(HttpHeaders.ORIGIN), request.getHeader(HttpHeaders.AUTHORIZATION));
            Map<String, ServerMethodDefinition<?, ?>> own = bridgeMethods;
            method = (own != null && own.containsKey(request.path())
                            ? own
                            : serving().grpcByPath())
                    .get(request.path());
            if (method == null) {
                throw new BrokerException(Code.UNIMPLEMENTED, "Pub/Sub v1 has no method " + request.path() + ".");
            }
        } catch (BrokerException refusal) {
            GrpcCall.refuse(request, Statuses.toGrpc(refusal));
            return;
        }
        GrpcCall.start(context, method);
    }

    private void handleHttp(RoutingContext context) {
        HttpServerRequest request = context.request();
        HostAndPort authority = request.authority();
        String host = authority == null ? null : authority.toString();
        String origin = request.getHeader(HttpHeaders.ORIGIN);
        // As the other routes see it, with any ".." resolved.
        String path = context.normalizedPath();
        if (path.equals(JWKS) || path.equals(HEALTH) || path.startsWith(HEALTH + "/") || ConsoleFiles.include(path)) {
            access.checkOrigin(host, origin);
        } else {
            access.checkHttp(host, origin, request.getHeader(HttpHeaders.AUTHORIZATION));
        }

        if (RestApi.serves(path)) {
            JsonCalls.serve(context, serving().rest());
        } else if (path.equals(JWKS)) {
            JsonCalls.serve(context, serving().push()::jwks);
        } else {
            // On all the rest, so that no other spelling of the page's path goes without them.
            ConsoleFiles.addHeaders(request.response());
            context.next();
        }
    }

    private static Map<String, ServerMethodDefinition<?, ?>> byPath(Stream<BindableService> services) {
        return services.flatMap(service -> service.bindService().getMethods().stream())
                .collect(toUnmodifiableMap(
                        method -> "/" + method.getMethodDescriptor().getFullMethodName(), identity()));
    }

    private Serving serving() {
        if (bridgeMethods != null) {
            throw new BrokerException(
                    Code.UNIMPLEMENTED,
                    "This process is itself a client of another broker: connect to that one. Only 'serai status' and 'serai quarantine' work here.");
        }
        Serving open = serving;
        if (open == null) {
            throw new BrokerException(Code.UNAVAILABLE, "The server is starting; try again.");
        }
        return open;
    }
}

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

/**
 * The first handler of every HTTP request. It applies the access rules, answers Pub/Sub's gRPC and REST calls, and
 * passes the rest to Quarkus.
 */
@Singleton
public class RequestRouter implements HttpServerOptionsCustomizer {

    private static final String JWKS = "/.well-known/jwks.json";
    private static final String HEALTH = "/q/health";

    /** This handler runs before every other route, and before Quarkus's limit on bodies, whose 413 gives no reason. */
    private static final int ORDER = RouteConstants.ROUTE_ORDER_BODY_HANDLER + 1;

    private record Services(
            PubsubApi api, Map<String, ServerMethodDefinition<?, ?>> grpcByPath, RestApi rest, PushService push) {}

    private final Access access;
    private final ExecutorService workers;
    private volatile @Nullable Services services;

    /** The gRPC methods that show this process's bridges. If the broker is remote, only these are served. */
    private volatile @Nullable Map<String, ServerMethodDefinition<?, ?>> bridgeMethods;

    RequestRouter(Access access, ExecutorService workers) {
        this.access = access;
        this.workers = workers;
    }

    /**
     * Starts to serve a broker and to push its messages. Until then, calls are told to try again.
     *
     * @return false if the broker is remote, and so cannot be served
     */
    public boolean open(Broker broker, String project, PushOptions pushOptions) {
        AdminApi admin = new AdminApi(broker, project, access.isOpenToOtherMachines());
        if (!broker.capabilities().contains(Capability.SERVING)) {
            bridgeMethods = byPath(Stream.of(admin));
            return false;
        }
        PubsubApi api = new PubsubApi(broker, ServerTimeouts.DEFAULT);
        PushService push = PushService.start(broker, pushOptions, api.pendingPublishes());
        services = new Services(
                api,
                byPath(Stream.concat(api.services().stream(), Stream.of(admin))),
                new RestApi(api, admin, workers),
                push);
        return true;
    }

    /** See {@link PushService#requestCounts}. */
    public Map<String, Map<String, Long>> pushRequestCounts() {
        return services().push().requestCounts();
    }

    /** Ends streams with {@code UNAVAILABLE}, and stops pushing. */
    public void close() {
        Services open = services;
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
        // Netty refills the window when half of it is read, so waiting calls must never hold half of it.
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
            JsonResponses.respond(request, RestResponse.failure(refusal));
        }
    }

    private void handleGrpc(RoutingContext context) {
        HttpServerRequest request = context.request();
        ServerMethodDefinition<?, ?> method;
        try {
            access.checkGrpc(request.getHeader(HttpHeaders.ORIGIN), request.getHeader(HttpHeaders.AUTHORIZATION));
            Map<String, ServerMethodDefinition<?, ?>> bridgesOnly = bridgeMethods;
            method = (bridgesOnly != null && bridgesOnly.containsKey(request.path())
                            ? bridgesOnly
                            : services().grpcByPath())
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
            JsonResponses.serve(context, services().rest());
        } else if (path.equals(JWKS)) {
            JsonResponses.serve(context, services().push()::jwks);
        } else {
            // Every other response gets these headers, so no other spelling of the console's path can lack them.
            ConsoleFiles.addHeaders(request.response());
            context.next();
        }
    }

    private static Map<String, ServerMethodDefinition<?, ?>> byPath(Stream<BindableService> grpc) {
        return grpc.flatMap(service -> service.bindService().getMethods().stream())
                .collect(toUnmodifiableMap(
                        method -> "/" + method.getMethodDescriptor().getFullMethodName(), identity()));
    }

    private Services services() {
        if (bridgeMethods != null) {
            throw new BrokerException(
                    Code.UNIMPLEMENTED,
                    "This process is itself a client of another broker: connect to that one. Only 'serai status' and 'serai quarantine' work here.");
        }
        Services open = services;
        if (open == null) {
            throw new BrokerException(Code.UNAVAILABLE, "The server is starting; try again.");
        }
        return open;
    }
}

package dev.serai.server.grpc;

import com.google.pubsub.v1.StreamingPullResponse;
import com.google.pubsub.v1.SubscriberGrpc;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.admin.AdminMethod;
import dev.serai.server.api.AdminApi;
import dev.serai.server.api.CallContext;
import dev.serai.server.api.IamService;
import dev.serai.server.api.JsonText;
import dev.serai.server.api.PubsubApi;
import dev.serai.server.api.StreamingPull;
import dev.serai.server.api.UnaryMethod;
import dev.serai.server.transport.Call;
import dev.serai.server.transport.CallRegistry;
import dev.serai.server.transport.HttpStream;
import dev.serai.server.transport.RequestFormat;
import dev.serai.server.transport.RequestFormat.Kind;
import dev.serai.server.transport.RequestFormat.Protocol;
import dev.serai.server.transport.Response;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Answers gRPC calls, on the HTTP/2 streams of any server. No call blocks, so a server may make them on its event loop.
 *
 * <p>It does not use gRPC's own server, which reads a request before it tells its size, cannot show whether a response is
 * being read, and answers an oversized request with a status on which Pub/Sub's clients send it again.
 */
public final class GrpcApi {

    /** The start of the content type of every gRPC request. */
    public static final String CONTENT_TYPE = "application/grpc";

    private final CallRegistry calls;
    private final Map<String, Consumer<HttpStream>> byPath = new HashMap<>();

    /** Serves the Admin API alone. */
    public GrpcApi(CallRegistry calls, AdminApi admin) {
        this.calls = calls;
        admin.methods()
                .forEach((name, method) ->
                        byPath.put(path(AdminMethod.SERVICE, name), stream -> serveAdmin(stream, method)));
    }

    /** Serves Pub/Sub v1 and the Admin API. */
    public GrpcApi(CallRegistry calls, AdminApi admin, PubsubApi api) {
        this(calls, admin);
        for (UnaryMethod<?, ?> method : api.unaryMethods()) {
            RequestFormat format = new RequestFormat(Protocol.GRPC, Kind.of(method));
            byPath.put(
                    path(
                            method.descriptor().getService().getFullName(),
                            method.descriptor().getName()),
                    stream -> serveUnary(stream, format, method));
        }
        byPath.put(path(SubscriberGrpc.SERVICE_NAME, "StreamingPull"), stream -> {
            Call call = calls.open(stream, new RequestFormat(Protocol.GRPC, Kind.STREAMING_PULL));
            api.streamingPull(new StreamingClient(call), contextOf(stream, call));
        });
        IamService.METHODS.forEach(
                name -> byPath.put(path(IamService.NAME, name), stream -> refuse(stream, IamService.refusal())));
    }

    /** Ends a call with an error, without reading it. */
    public static void refuse(HttpStream stream, BrokerException refusal) {
        GrpcResponses.onlyStatus(refusal).sendAtOnce(stream);
    }

    /** Whether there is a method at this path. */
    public boolean serves(String path) {
        return byPath.containsKey(path);
    }

    /**
     * Starts a call.
     *
     * @throws BrokerException if it cannot; pass that to {@link #refuse}
     */
    public void serve(HttpStream stream, String path) {
        Consumer<HttpStream> method = byPath.get(path);
        if (method == null) {
            throw new BrokerException(Code.UNIMPLEMENTED, "Pub/Sub v1 has no method " + path + ".");
        }
        method.accept(stream);
    }

    private void serveUnary(HttpStream stream, RequestFormat format, UnaryMethod<?, ?> method) {
        Call call = calls.open(stream, format);
        CallContext context = contextOf(stream, call);
        call.serve(
                request -> method.call(method.parse(request.take(), request::resize), context)
                        .thenCompose(answer -> call.encode(answer.getSerializedSize(), () -> GrpcResponses.of(answer))),
                GrpcResponses::onlyStatus);
    }

    private void serveAdmin(HttpStream stream, AdminApi.Method method) {
        Call call = calls.open(stream, new RequestFormat(Protocol.GRPC, Kind.OTHER, method.extraBytes()));
        call.serve(
                request -> method.call(request.take())
                        .thenCompose(answer -> call.encode(method.extraBytes(), () -> {
                            JsonText json = AdminApi.print(answer);
                            return GrpcResponses.of(json.bytes(), json.size());
                        })),
                GrpcResponses::onlyStatus);
    }

    private static CallContext contextOf(HttpStream stream, Call call) {
        return new CallContext(call.connection(), stream.header("grpc-timeout"), call.ended());
    }

    private static String path(String service, String method) {
        return "/" + service + "/" + method;
    }

    private static final class StreamingClient implements StreamingPull.Client {
        private final Call call;
        private volatile boolean sentHeaders;

        StreamingClient(Call call) {
            this.call = call;
        }

        @Override
        public CompletableFuture<Boolean> readNext(StreamingPull pull) {
            return call.readNext(request -> pull.onRequest(request.take(), request::resize));
        }

        @Override
        public void sendHeaders() {
            sentHeaders = true;
            call.writeHead(GrpcResponses.HTTP_OK, GrpcResponses.HEADERS);
        }

        @Override
        public CompletableFuture<Boolean> send(StreamingPullResponse message) {
            Response frame = GrpcResponses.of(message);
            return call.write(frame.body(), frame.size());
        }

        @Override
        public boolean stoppedReading() {
            return call.stoppedReading();
        }

        @Override
        public void close(@Nullable Throwable failure) {
            call.end(sentHeaders ? GrpcResponses.trailers(failure) : GrpcResponses.onlyStatus(failure));
        }
    }
}

package dev.serai.server.api;

import com.google.protobuf.Descriptors;
import com.google.protobuf.Message;
import io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerMethodDefinition;
import io.grpc.protobuf.ProtoMethodDescriptorSupplier;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Function;

/** A method with one request and one response, which gRPC and REST both call. */
public final class UnaryMethod<Q extends Message, R extends Message> {

    private final MethodDescriptor<Q, R> method;
    private final RequestParser<Q> parser;
    private final BiFunction<Q, CallContext, CompletableFuture<R>> action;

    /** The action must not block. It may refuse by throwing. */
    UnaryMethod(MethodDescriptor<Q, R> method, Function<Q, CompletableFuture<R>> action) {
        this(method, (request, context) -> action.apply(request));
    }

    UnaryMethod(MethodDescriptor<Q, R> method, BiFunction<Q, CallContext, CompletableFuture<R>> action) {
        this.method = method;
        this.action = action;
        parser = new RequestParser<>(method);
    }

    /** The method as Google's proto file declares it. */
    public Descriptors.MethodDescriptor descriptor() {
        return ((ProtoMethodDescriptorSupplier) Objects.requireNonNull(method.getSchemaDescriptor()))
                .getMethodDescriptor();
    }

    /** An empty request, to fill and pass to {@link #call}. */
    public Message.Builder newRequest() {
        return parser.prototype().newBuilderForType();
    }

    /** Calls the method, without blocking or throwing. Cancel the future if the client leaves. */
    public CompletableFuture<R> call(Message request, CallContext context) {
        try {
            if (request.getSerializedSize() > Limits.MAX_REQUEST_BYTES) {
                throw Limits.requestTooLarge();
            }
            ProjectNames.refuseWildcard(request);
            return action.apply(parser.type().cast(request), context);
        } catch (RuntimeException failure) {
            return CompletableFuture.failedFuture(failure);
        }
    }

    ServerMethodDefinition<byte[], R> bind() {
        return ServerMethodDefinition.create(RequestParser.unparsed(method), this::start);
    }

    private ServerCall.Listener<byte[]> start(ServerCall<byte[], R> call, Metadata headers) {
        CallContext context = CallContext.ofGrpc(call, headers);
        return new SimpleForwardingServerCallListener<>(
                new UnaryCall<>(call, bytes -> call(parser.parse(bytes), context))) {
            @Override
            public void onComplete() {
                context.end();
            }

            @Override
            public void onCancel() {
                super.onCancel();
                context.end();
            }
        };
    }
}

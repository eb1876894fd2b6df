package dev.serai.server.api;

import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors;
import com.google.protobuf.Message;
import io.grpc.MethodDescriptor;
import io.grpc.protobuf.ProtoMethodDescriptorSupplier;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.LongConsumer;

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

    /**
     * Parses a request in protobuf's encoding. Its data points into the bytes.
     *
     * @param reserve is first told how much memory the bytes and the request take together, and may refuse by throwing
     */
    public Message parse(ByteString bytes, LongConsumer reserve) {
        return parser.parse(bytes, reserve);
    }

    /** Calls the method, without blocking or throwing. */
    public CompletableFuture<R> call(Message request, CallContext context) {
        try {
            if (request.getSerializedSize() > Limits.MAX_REQUEST_BYTES) {
                throw Limits.requestLargerThan(Limits.MAX_REQUEST_BYTES);
            }
            ProjectNames.refuseWildcard(request);
            return action.apply(parser.type().cast(request), context);
        } catch (RuntimeException failure) {
            return CompletableFuture.failedFuture(failure);
        }
    }
}

package dev.serai.server.api;

import com.google.common.collect.Iterables;
import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import com.google.pubsub.v1.PublisherGrpc;
import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import org.jspecify.annotations.Nullable;

/**
 * Reads only a few of a connection's Publish calls at a time. HTTP/2's flow control then keeps the others in the
 * client's memory. The limit is per connection, so a client that stalls in the middle of a request delays no other
 * client.
 */
final class PublishReadLimiter implements ServerInterceptor {

    private static final int MAX_READING_PER_CONNECTION = 8;
    private static final String PUBLISH = PublisherGrpc.getPublishMethod().getFullMethodName();

    private final PublishQueue queue;
    private final SetMultimap<String, ServerCall<?, ?>> reading = LinkedHashMultimap.create();
    private final SetMultimap<String, ServerCall<?, ?>> waiting = LinkedHashMultimap.create();

    PublishReadLimiter(PublishQueue queue) {
        this.queue = queue;
    }

    @Override
    public <Q, R> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
        if (!call.getMethodDescriptor().getFullMethodName().equals(PUBLISH)) {
            return next.startCall(call, headers);
        }
        ServerCall.Listener<Q> listener = next.startCall(
                new SimpleForwardingServerCall<>(call) {
                    @Override
                    public void request(int requests) {}
                },
                headers);
        String connection = CallContext.connectionOf(call);
        read(add(connection, call));
        return new SimpleForwardingServerCallListener<>(listener) {
            @Override
            public void onHalfClose() {
                super.onHalfClose();
                queue.runAfterQueued(this::readNext);
            }

            @Override
            public void onCancel() {
                super.onCancel();
                // A cancelled publish that is already queued still uses memory.
                queue.runAfterQueued(this::readNext);
            }

            @Override
            public void onComplete() {
                super.onComplete();
                readNext();
            }

            private void readNext() {
                read(remove(connection, call));
            }
        };
    }

    private static void read(@Nullable ServerCall<?, ?> call) {
        if (call != null) {
            call.request(UnaryCall.REQUESTS_TO_READ);
        }
    }

    private synchronized @Nullable ServerCall<?, ?> add(String connection, ServerCall<?, ?> call) {
        waiting.put(connection, call);
        return nextToRead(connection);
    }

    private synchronized @Nullable ServerCall<?, ?> remove(String connection, ServerCall<?, ?> call) {
        waiting.remove(connection, call);
        return reading.remove(connection, call) ? nextToRead(connection) : null;
    }

    private @Nullable ServerCall<?, ?> nextToRead(String connection) {
        if (reading.get(connection).size() >= MAX_READING_PER_CONNECTION || !waiting.containsKey(connection)) {
            return null;
        }
        ServerCall<?, ?> next = Iterables.get(waiting.get(connection), 0);
        waiting.remove(connection, next);
        reading.put(connection, next);
        return next;
    }
}

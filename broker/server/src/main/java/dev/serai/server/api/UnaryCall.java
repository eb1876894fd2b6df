package dev.serai.server.api;

import dev.serai.broker.BrokerException;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.Status;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One gRPC call with one request and one response. */
final class UnaryCall<R> extends ServerCall.Listener<byte[]> {

    /** One more than a client may send, so that a second is noticed. */
    static final int REQUESTS_TO_READ = 2;

    private final ServerCall<byte[], R> call;
    private final Function<byte[], CompletableFuture<R>> method;

    private int received;
    private byte @Nullable [] request;
    private @Nullable CompletableFuture<R> answer;

    UnaryCall(ServerCall<byte[], R> call, Function<byte[], CompletableFuture<R>> method) {
        this.call = call;
        this.method = method;
        call.request(REQUESTS_TO_READ);
    }

    @Override
    public void onMessage(byte[] message) {
        request = ++received == 1 ? message : null;
        if (received == REQUESTS_TO_READ) {
            Statuses.close(call, Statuses.invalid("The method takes one request, and got more."));
        }
    }

    @Override
    public void onHalfClose() {
        if (request != null) {
            start(request);
            request = null;
        } else if (received == 0) {
            Statuses.close(call, Statuses.invalid("The method takes one request, and got none."));
        }
    }

    @Override
    public void onCancel() {
        if (answer != null) {
            answer.cancel(false);
        }
    }

    private void start(byte[] bytes) {
        try {
            answer = method.apply(bytes);
        } catch (BrokerException malformed) {
            answer = CompletableFuture.failedFuture(malformed);
        }
        var unused = answer.whenComplete((response, failure) -> {
            if (failure == null) {
                call.sendHeaders(new Metadata());
                call.sendMessage(response);
                call.close(Status.OK, new Metadata());
            } else {
                Statuses.close(call, failure);
            }
        });
    }
}

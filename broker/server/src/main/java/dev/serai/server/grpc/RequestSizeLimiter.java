package dev.serai.server.grpc;

import dev.serai.server.api.Limits;
import io.grpc.Metadata;
import io.grpc.ServerStreamTracer;
import io.grpc.Status;

/**
 * Ends a call with {@code INVALID_ARGUMENT} as soon as too much of one request has arrived. gRPC's own limit answers
 * {@code RESOURCE_EXHAUSTED}, on which Pub/Sub's clients send the same request again.
 */
final class RequestSizeLimiter extends ServerStreamTracer {

    static final ServerStreamTracer.Factory FOR_EACH_CALL = new ServerStreamTracer.Factory() {
        @Override
        public ServerStreamTracer newServerStreamTracer(String method, Metadata headers) {
            return new RequestSizeLimiter();
        }
    };

    private long bytes;

    @Override
    public void inboundMessage(int number) {
        bytes = 0;
    }

    @Override
    public void inboundWireSize(long more) {
        bytes += more;
        if (bytes > Limits.MAX_REQUEST_BYTES) {
            throw Status.INVALID_ARGUMENT
                    .withDescription(Limits.requestTooLarge().getMessage())
                    .asRuntimeException();
        }
    }
}

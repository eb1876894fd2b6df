package dev.serai.server.rest;

import static dev.serai.server.api.Statuses.invalid;

import com.google.protobuf.ByteString;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.server.api.CallContext;
import java.io.IOException;
import java.io.InputStream;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import java.util.zip.GZIPInputStream;

/** One REST request, from its first byte to its response. */
public final class RestCall {

    /** The largest request in base64, with room for the JSON around it. */
    private static final int MAX_BODY_BYTES = 16 << 20;

    private final Function<ByteString, CompletableFuture<RestResponse>> method;
    private final CallContext context;
    private final boolean gzipped;
    private final Semaphore freeBytes;
    private final Executor workers;
    private final CompletableFuture<RestResponse> response = new CompletableFuture<>();

    private ByteString body = ByteString.EMPTY;
    private int reservedBytes;

    RestCall(
            Function<ByteString, CompletableFuture<RestResponse>> method,
            CallContext context,
            boolean gzipped,
            Semaphore freeBytes,
            Executor workers) {
        this.method = method;
        this.context = context;
        this.gzipped = gzipped;
        this.freeBytes = freeBytes;
        this.workers = workers;
        var unused = response.whenComplete((answer, cancelled) -> releaseBytes());
    }

    /** The response, which may come before the body has ended. It never fails. */
    public CompletableFuture<RestResponse> response() {
        return response;
    }

    /** Adds the next part of the body. */
    public void append(ByteString part) {
        try {
            keep(part);
        } catch (BrokerException refusal) {
            fail(refusal);
        }
    }

    /** Call this once the body is complete. It starts the method. */
    public void end() {
        workers.execute(() -> {
            try {
                ByteString json = gzipped ? inflate(takeBody()) : takeBody();
                if (!response.isDone()) {
                    call(json);
                }
            } catch (RuntimeException failure) {
                fail(failure);
            }
        });
    }

    /** Call this once the response has been sent, or the client has gone. */
    public void close() {
        response.cancel(false);
        context.end();
    }

    private void call(ByteString json) {
        CompletableFuture<RestResponse> answer = method.apply(json);
        var unused = response.whenComplete((sent, cancelled) -> answer.cancel(false));
        var unusedToo = answer.exceptionally(RestResponse::failure).thenAccept(response::complete);
    }

    private void fail(Throwable failure) {
        response.complete(RestResponse.failure(failure));
    }

    private synchronized void keep(ByteString part) {
        if (body.size() + part.size() > MAX_BODY_BYTES) {
            throw tooLarge();
        }
        if (reserve(part.size())) {
            body = body.concat(part);
        }
    }

    /** Reserves memory for more of the body. Returns false if the call has ended. */
    private synchronized boolean reserve(int bytes) {
        if (response.isDone()) {
            return false;
        }
        if (!freeBytes.tryAcquire(bytes)) {
            throw new BrokerException(Code.RESOURCE_EXHAUSTED, "Too many large requests are open at once; try again.");
        }
        reservedBytes += bytes;
        return true;
    }

    private synchronized ByteString takeBody() {
        ByteString whole = body;
        body = ByteString.EMPTY;
        return whole;
    }

    private synchronized void releaseBytes() {
        body = ByteString.EMPTY;
        freeBytes.release(reservedBytes);
    }

    private ByteString inflate(ByteString compressed) {
        ByteString.Output inflated = ByteString.newOutput();
        try (InputStream input = new GZIPInputStream(compressed.newInput())) {
            byte[] part = new byte[64 << 10];
            for (int length = input.read(part); length >= 0 && reserve(length); length = input.read(part)) {
                inflated.write(part, 0, length);
                if (inflated.size() > MAX_BODY_BYTES) {
                    throw tooLarge();
                }
            }
        } catch (IOException malformed) {
            throw invalid("Content-Encoding says gzip, but the request's body is not valid gzip.");
        }
        return inflated.toByteString();
    }

    private static BrokerException tooLarge() {
        return invalid("The request's body is larger than " + MAX_BODY_BYTES
                + " bytes: send fewer messages in one request, and at most 10 MB of data in one message.");
    }
}

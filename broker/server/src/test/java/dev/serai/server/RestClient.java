package dev.serai.server;

import com.google.protobuf.ByteString;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.server.api.AdminApi;
import dev.serai.server.api.PubsubApi;
import dev.serai.server.api.ServerTimeouts;
import dev.serai.server.rest.RestApi;
import dev.serai.server.rest.RestResponses;
import dev.serai.server.transport.CallRegistry;
import dev.serai.server.transport.HttpStream;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Calls a {@link RestApi} with no network between. */
final class RestClient implements AutoCloseable {

    record Answer(int status, String json) {}

    /** A request whose body the test sends. */
    final class Exchange implements HttpStream {
        private final Map<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        private final ByteString.Output body = ByteString.newOutput();
        private final CompletableFuture<Answer> answer = new CompletableFuture<>();
        private @Nullable Listener listener;
        private int status;

        /** Sends the body in parts, as a socket would. */
        Exchange send(ByteString whole) {
            for (int start = 0; start < whole.size(); start += 16 << 10) {
                ByteString part = whole.substring(start, Math.min(whole.size(), start + (16 << 10)));
                tell(reader -> reader.onData(part));
            }
            tell(Listener::onEnd);
            return this;
        }

        void leave() {
            tell(Listener::onClosed);
        }

        Answer answer() {
            return answer.join();
        }

        @Override
        public String connection() {
            return "test";
        }

        @Override
        public @Nullable String header(String name) {
            return headers.get(name);
        }

        @Override
        public Executor eventLoop() {
            return eventLoop;
        }

        @Override
        public Executor afterReading() {
            return eventLoop;
        }

        @Override
        public void listen(Listener listener) {
            this.listener = listener;
        }

        @Override
        public void setPaused(boolean paused) {}

        @Override
        public void setHead(int status, Map<String, String> responseHeaders) {
            this.status = status;
        }

        @Override
        public CompletionStage<?> write(ByteBuffer part) {
            body.write(part.array(), part.arrayOffset() + part.position(), part.remaining());
            return CompletableFuture.completedFuture(true);
        }

        @Override
        public CompletionStage<?> end(ByteBuffer part, Map<String, String> trailers) {
            return write(part)
                    .thenRun(() -> answer.complete(
                            new Answer(status, body.toByteString().toStringUtf8())));
        }

        @Override
        public CompletionStage<?> ping() {
            throw new AssertionError("Only a stream pings");
        }

        @Override
        public void abort() {
            answer.cancel(false);
        }

        private void tell(Consumer<Listener> event) {
            CompletableFuture.runAsync(() -> Optional.ofNullable(listener).ifPresent(event), eventLoop)
                    .join();
        }
    }

    private final ExecutorService eventLoop = Executors.newSingleThreadExecutor();
    private final PubsubApi api;
    private final CallRegistry calls;
    private final RestApi rest;

    RestClient(Broker broker, boolean openToOtherMachines, MemoryBudget budget) {
        api = new PubsubApi(broker, ServerTimeouts.DEFAULT);
        calls = new CallRegistry(budget, ServerTimeouts.DEFAULT);
        rest = new RestApi(calls, new AdminApi(broker, "shop", openToOtherMachines), api);
    }

    Exchange open(String method, String path, Map<String, String> headers) {
        Exchange exchange = new Exchange();
        exchange.headers.putAll(headers);
        eventLoop.execute(() -> {
            try {
                rest.serve(exchange, method, path);
            } catch (BrokerException refusal) {
                RestResponses.failure(refusal).sendAtOnce(exchange);
            }
        });
        return exchange;
    }

    @Override
    public void close() {
        api.close();
        calls.close();
        eventLoop.shutdown();
    }
}

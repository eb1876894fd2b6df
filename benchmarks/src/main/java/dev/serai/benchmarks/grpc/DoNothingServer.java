package dev.serai.benchmarks.grpc;

import com.google.protobuf.Empty;
import com.google.pubsub.v1.AcknowledgeRequest;
import com.google.pubsub.v1.ModifyAckDeadlineRequest;
import com.google.pubsub.v1.PublishRequest;
import com.google.pubsub.v1.PublishResponse;
import com.google.pubsub.v1.PublisherGrpc;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.ReceivedMessage;
import com.google.pubsub.v1.StreamingPullRequest;
import com.google.pubsub.v1.StreamingPullResponse;
import com.google.pubsub.v1.SubscriberGrpc;
import io.grpc.Server;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;

/**
 * The least server that Google's client works with. Each publish goes straight to the one stream, and acks are ignored.
 */
final class DoNothingServer implements AutoCloseable {

    private final CompletableFuture<StreamObserver<StreamingPullResponse>> stream = new CompletableFuture<>();
    private final Server server;
    private long lastId;

    DoNothingServer() throws IOException {
        server = NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
                .directExecutor()
                .addService(new PublisherService())
                .addService(new SubscriberService())
                .build()
                .start();
    }

    int port() {
        return server.getPort();
    }

    @Override
    public void close() {
        server.shutdownNow();
    }

    private synchronized void send(StreamingPullResponse response) {
        var unused = stream.thenAccept(open -> open.onNext(response));
    }

    private synchronized String nextId() {
        return Long.toString(++lastId);
    }

    private static <T> void answer(StreamObserver<T> call, T response) {
        call.onNext(response);
        call.onCompleted();
    }

    private final class PublisherService extends PublisherGrpc.PublisherImplBase {
        @Override
        public void publish(PublishRequest request, StreamObserver<PublishResponse> call) {
            PublishResponse.Builder ids = PublishResponse.newBuilder();
            StreamingPullResponse.Builder batch = StreamingPullResponse.newBuilder();
            for (PubsubMessage message : request.getMessagesList()) {
                String id = nextId();
                ids.addMessageIds(id);
                batch.addReceivedMessages(
                        ReceivedMessage.newBuilder().setAckId(id).setMessage(message));
            }
            send(batch.build());
            answer(call, ids.build());
        }
    }

    private final class SubscriberService extends SubscriberGrpc.SubscriberImplBase {
        @Override
        public StreamObserver<StreamingPullRequest> streamingPull(StreamObserver<StreamingPullResponse> call) {
            synchronized (DoNothingServer.this) {
                stream.complete(call);
            }
            return new StreamObserver<>() {
                @Override
                public void onNext(StreamingPullRequest ping) {
                    send(StreamingPullResponse.getDefaultInstance());
                }

                @Override
                public void onError(Throwable cancelled) {}

                @Override
                public void onCompleted() {}
            };
        }

        @Override
        public void acknowledge(AcknowledgeRequest request, StreamObserver<Empty> call) {
            answer(call, Empty.getDefaultInstance());
        }

        @Override
        public void modifyAckDeadline(ModifyAckDeadlineRequest request, StreamObserver<Empty> call) {
            answer(call, Empty.getDefaultInstance());
        }
    }
}

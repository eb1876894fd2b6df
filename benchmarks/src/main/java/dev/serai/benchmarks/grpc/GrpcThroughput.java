package dev.serai.benchmarks.grpc;

import static com.google.common.base.Preconditions.checkState;

import com.google.api.gax.batching.BatchingSettings;
import com.google.api.gax.batching.FlowControlSettings;
import com.google.api.gax.core.NoCredentialsProvider;
import com.google.api.gax.grpc.GrpcTransportChannel;
import com.google.api.gax.rpc.FixedTransportChannelProvider;
import com.google.api.gax.rpc.TransportChannelProvider;
import com.google.cloud.pubsub.v1.MessageReceiver;
import com.google.cloud.pubsub.v1.Publisher;
import com.google.cloud.pubsub.v1.Subscriber;
import com.google.protobuf.UnsafeByteOperations;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import dev.serai.benchmarks.MedianAndRange;
import dev.serai.benchmarks.Payloads;
import dev.serai.benchmarks.ScratchDirectory;
import dev.serai.broker.Broker;
import dev.serai.broker.Brokers;
import dev.serai.server.grpc.GrpcServer;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import java.time.Duration;
import java.util.Arrays;
import java.util.BitSet;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/**
 * Measures messages a second from Google's Java publisher to its streaming subscriber. It compares Serai's gRPC server,
 * with fsync on, with a server that does nothing. Client and server share the JVM. The two servers take turns, and each
 * row gives the median and range of its runs.
 */
public final class GrpcThroughput {

    private static final String HOST = "127.0.0.1";
    private static final String TOPIC = "projects/benchmark/topics/orders";
    private static final String SUBSCRIPTION = "projects/benchmark/subscriptions/billing";

    private static final Duration RUN = Duration.ofSeconds(4);
    private static final int WARM_UPS = 2;
    private static final int RUNS = 3;

    /** How many may be published and not yet received. */
    private static final int WINDOW = 5_000;

    private GrpcThroughput() {}

    /** Prints a table. */
    public static void main(String[] args) throws Exception {
        BatchingSettings defaults = Publisher.Builder.getDefaultBatchingSettings();
        System.out.printf("%-28s %30s %30s %8s%n", "1 KiB messages a second", "Serai", "do-nothing server", "ratio");
        compare(
                "100 to a request",
                defaults.toBuilder().setRequestByteThreshold(1L << 20).build());
        compare("1 to a request (default)", defaults);
    }

    private static void compare(String name, BatchingSettings batching) throws Exception {
        double[] serai = new double[WARM_UPS + RUNS];
        double[] nothing = new double[WARM_UPS + RUNS];
        for (int run = 0; run < serai.length; run++) {
            serai[run] = throughSerai(batching);
            try (DoNothingServer server = new DoNothingServer()) {
                nothing[run] = measure(server.port(), batching);
            }
        }
        MedianAndRange ours =
                MedianAndRange.of(Arrays.stream(serai).skip(WARM_UPS).boxed().toList());
        MedianAndRange ceiling =
                MedianAndRange.of(Arrays.stream(nothing).skip(WARM_UPS).boxed().toList());
        System.out.printf("%-28s %30s %30s %7.1f%%%n", name, ours, ceiling, 100 * ours.median() / ceiling.median());
    }

    private static double throughSerai(BatchingSettings batching) throws Exception {
        try (ScratchDirectory data = ScratchDirectory.create();
                Broker broker = Brokers.open(data.brokerUri());
                GrpcServer server = GrpcServer.start(broker, HOST, 0)) {
            broker.createTopic(Topic.newBuilder().setName(TOPIC).build()).join();
            broker.createSubscription(Subscription.newBuilder()
                            .setName(SUBSCRIPTION)
                            .setTopic(TOPIC)
                            .build())
                    .join();
            return measure(server.port(), batching);
        }
    }

    private static double measure(int port, BatchingSettings batching) throws Exception {
        ManagedChannel channel =
                ManagedChannelBuilder.forAddress(HOST, port).usePlaintext().build();
        TransportChannelProvider transport = FixedTransportChannelProvider.create(GrpcTransportChannel.create(channel));
        Semaphore window = new Semaphore(WINDOW);
        BitSet seen = new BitSet();
        MessageReceiver receiver = (message, reply) -> {
            synchronized (seen) {
                seen.set(message.getData().asReadOnlyByteBuffer().getInt());
            }
            reply.ack();
            window.release();
        };
        Subscriber subscriber = Subscriber.newBuilder(SUBSCRIPTION, receiver)
                .setChannelProvider(transport)
                .setCredentialsProvider(NoCredentialsProvider.create())
                // Acks leave every 100 ms, so the default of 1,000 would cap any real server at 10,000 a second.
                .setFlowControlSettings(FlowControlSettings.newBuilder()
                        .setMaxOutstandingElementCount(50_000L)
                        .build())
                .build();
        Publisher publisher = Publisher.newBuilder(TOPIC)
                .setChannelProvider(transport)
                .setCredentialsProvider(NoCredentialsProvider.create())
                .setBatchingSettings(batching)
                .build();
        subscriber.startAsync().awaitRunning();
        try {
            long start = System.nanoTime();
            int sent = publishUntil(start + RUN.toNanos(), publisher, window);
            checkState(window.tryAcquire(WINDOW, 1, TimeUnit.MINUTES), "Some messages never arrived");
            double rate = sent * 1e9 / (System.nanoTime() - start);
            synchronized (seen) {
                checkState(seen.cardinality() == sent, "Sent %s messages, but %s arrived", sent, seen.cardinality());
            }
            return rate;
        } finally {
            publisher.shutdown();
            subscriber.stopAsync().awaitTerminated();
            channel.shutdownNow();
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A failed publish shows as a message that never arrives.
    private static int publishUntil(long endNanos, Publisher publisher, Semaphore window) throws InterruptedException {
        int sent = 0;
        while (endNanos - System.nanoTime() > 0 && window.tryAcquire(1, TimeUnit.MINUTES)) {
            publisher.publish(PubsubMessage.newBuilder()
                    .setData(UnsafeByteOperations.unsafeWrap(Payloads.numbered(sent++)))
                    .build());
        }
        return sent;
    }
}

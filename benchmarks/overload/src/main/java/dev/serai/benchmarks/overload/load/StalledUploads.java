package dev.serai.benchmarks.overload.load;

import static com.google.common.base.Preconditions.checkState;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Stopwatch;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.benchmarks.Payloads;
import dev.serai.benchmarks.PerformanceTarget;
import dev.serai.benchmarks.overload.app.AppProcess;
import dev.serai.benchmarks.overload.client.Clients;
import dev.serai.benchmarks.overload.client.Connection;
import dev.serai.benchmarks.overload.client.Messages;
import dev.serai.benchmarks.overload.client.RestClient;
import dev.serai.benchmarks.overload.client.TopicClient;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;

/** REST publishes of 13 MB that stop just before their end, while other clients publish small and large messages. */
final class StalledUploads implements Load {
    private static final int LARGE = 9_900_000;

    /** Twice the time after which the app must end an upload that makes no progress. */
    private static final Duration CUT_TIMEOUT = Duration.ofMinutes(1);

    private final Clients clients;
    private final Size size;
    private final TopicClient topic;
    private final List<Future<Duration>> stalls = new CopyOnWriteArrayList<>();
    private Duration othersTook = Duration.ZERO;
    private Duration longestStall = Duration.ZERO;

    StalledUploads(Clients clients, Size size) {
        this.clients = clients;
        this.size = size;
        topic = clients.topic("uploads", number -> Messages.ofLength(number % 2 == 0 ? Payloads.SIZE : LARGE)
                .apply(number));
    }

    @Override
    public void prepare() throws Exception {
        topic.create();
        clients.consume(topic.subscribe("uploads"));
    }

    @Override
    public void run() throws Exception {
        byte[] body = RestClient.body(PubsubMessage.newBuilder()
                .setData(Messages.ofLength(LARGE).apply(0))
                .build());
        ExecutorService uploads = Executors.newCachedThreadPool();
        clients.onClose(uploads::shutdownNow);
        CountDownLatch sent = new CountDownLatch(size.count());
        for (int i = 0; i < size.count(); i++) {
            uploads.execute(() -> upload(body, sent));
        }
        // The app may leave some of them unread, until it has memory for them.
        boolean allSent;
        do {
            allSent = sent.await(3, TimeUnit.SECONDS);
        } while (!allSent && stalls.isEmpty());
        List<Future<Duration>> stalled = List.copyOf(stalls);

        Stopwatch watch = Stopwatch.createStarted();
        RestClient rest = new RestClient(clients.port(), clients.tally());
        Connection grpc = clients.connect();
        // Small and large messages take turns.
        for (int i = 0; i < size.messages() / 2; i++) {
            topic.publishOne(rest);
        }
        for (int i = 0; i < size.messages() / 2; i++) {
            topic.publishOne(grpc);
        }
        othersTook = watch.elapsed();
        for (Future<Duration> stall : stalled) {
            longestStall = Collections.max(List.of(longestStall, stall.get()));
        }
    }

    @Override
    public List<PerformanceTarget> measure(AppProcess app) {
        checkState(!stalls.isEmpty(), "The app refused every upload, so none has stalled");
        return List.of(
                PerformanceTarget.atMost("s until a stalled upload is cut", longestStall.toMillis() / 1e3, 40),
                PerformanceTarget.atMost("s for the other publishes", othersTook.toMillis() / 1e3, 45));
    }

    private void upload(byte[] body, CountDownLatch sent) {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), clients.port())) {
            OutputStream out = socket.getOutputStream();
            out.write(("POST " + RestClient.path(topic.name()) + " HTTP/1.1\r\nHost: localhost\r\nContent-Length: "
                            + body.length + "\r\n\r\n")
                    .getBytes(UTF_8));
            out.write(body, 0, body.length - 100);
            FutureTask<Duration> stall = new FutureTask<>(() -> awaitCut(socket));
            stalls.add(stall);
            sent.countDown();
            stall.run();
        } catch (IOException refused) {
            sent.countDown();
        }
    }

    /** Waits until the app answers or closes the connection, and returns how long that took. */
    private static Duration awaitCut(Socket socket) {
        Stopwatch watch = Stopwatch.createStarted();
        try {
            socket.setSoTimeout((int) CUT_TIMEOUT.toMillis());
            var unused = socket.getInputStream().read();
            return watch.elapsed();
        } catch (SocketTimeoutException e) {
            throw new IllegalStateException("A stalled upload was not cut within " + CUT_TIMEOUT.toSeconds() + " s");
        } catch (IOException reset) {
            return watch.elapsed();
        }
    }
}

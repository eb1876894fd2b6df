package dev.serai.benchmarks.overload.quiet;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Stopwatch;
import com.google.common.math.Quantiles;
import com.google.gson.Gson;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.benchmarks.ChildJvms;
import dev.serai.benchmarks.overload.client.Clients;
import dev.serai.benchmarks.overload.client.Connection;
import dev.serai.benchmarks.overload.client.Messages;
import dev.serai.benchmarks.overload.client.Receipts;
import dev.serai.benchmarks.overload.client.TopicClient;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * The main class of the quiet topic's client. It publishes on time whether or not earlier publishes are answered, so a
 * stall of the app counts against every message that it delays.
 */
public final class QuietTopicJvm {
    private static final int WARM_UP_MESSAGES = 200;
    private static final Duration WARM_UP_TIMEOUT = Duration.ofMinutes(2);

    private final Clients clients;
    private final TopicClient topic;
    private final Connection connection;
    private final Map<Integer, Probe> probes = new ConcurrentHashMap<>();
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    private final ExecutorService publishers = Executors.newFixedThreadPool(32);

    /** One message, with the times in milliseconds until it was confirmed and delivered. */
    private record Probe(
            long epochMillis,
            Stopwatch watch,
            CompletableFuture<Double> confirmed,
            CompletableFuture<Double> delivered) {
        Probe() {
            this(
                    System.currentTimeMillis(),
                    Stopwatch.createStarted(),
                    new CompletableFuture<>(),
                    new CompletableFuture<>());
        }

        double millis() {
            return watch.elapsed().toNanos() / 1e6;
        }

        /** The time that a step took, or has taken so far. */
        double millis(CompletableFuture<Double> step) {
            return step.getNow(millis());
        }

        boolean isDone() {
            return confirmed.isDone() && delivered.isDone();
        }
    }

    private QuietTopicJvm(int port) {
        clients = new Clients(port, 0);
        topic = clients.topic("quiet", Messages.ofLength(100));
        connection = clients.connect();
    }

    /** Serves the requests of {@link QuietTopic}. */
    public static void main(String[] arguments) {
        try {
            BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
            QuietTopic.Start start = new Gson().fromJson(requests.readLine(), QuietTopic.Start.class);
            QuietTopicJvm client = new QuietTopicJvm(start.port());
            CompletableFuture<Boolean> started = new CompletableFuture<>();
            started.orTimeout(WARM_UP_TIMEOUT.toSeconds(), TimeUnit.SECONDS).exceptionally(late -> {
                ChildJvms.exitWith(new IllegalStateException("The quiet topic did not start", late));
                return false;
            });
            client.start(start.intervalMillis());
            started.complete(true);
            ChildJvms.answer(true);
            ChildJvms.answer(client.stop(new Gson().fromJson(requests.readLine(), QuietTopic.Stop.class)));
        } catch (Throwable e) {
            ChildJvms.exitWith(e);
        }
        Runtime.getRuntime().halt(0);
    }

    private void start(long intervalMillis) throws InterruptedException {
        topic.create();
        Receipts receipts = topic.subscribe("quiet");
        clients.consume(receipts, number -> {
            Probe probe = probes.get(number);
            if (probe != null) {
                probe.delivered().complete(probe.millis());
            }
            return true;
        });
        for (int i = 0; i < WARM_UP_MESSAGES; i++) {
            topic.publishOne(connection);
        }
        receipts.awaitAll();
        var unused = timer.scheduleWithFixedDelay(this::publish, 0, intervalMillis, TimeUnit.MILLISECONDS);
    }

    private void publish() {
        List<PubsubMessage> batch = topic.next(1);
        Probe probe = new Probe();
        probes.put(Messages.numberOf(batch.get(0)), probe);
        publishers.execute(() -> {
            try {
                topic.publish(connection, batch);
                probe.confirmed().complete(probe.millis());
            } catch (InterruptedException | IllegalStateException e) {
                clients.tally().fail(String.valueOf(e.getMessage()));
            }
        });
    }

    private QuietTopic.Report stop(QuietTopic.Stop stop) throws InterruptedException {
        timer.shutdown();
        timer.awaitTermination(1, TimeUnit.MINUTES);
        for (Probe probe : probes.values()) {
            while (!probe.isDone() && probe.millis() <= stop.timeoutMillis()) {
                Thread.sleep(10);
            }
        }
        long late = probes.values().stream()
                .filter(probe -> Math.max(probe.millis(probe.confirmed()), probe.millis(probe.delivered()))
                        > stop.timeoutMillis())
                .count();
        if (late > 0) {
            clients.tally().fail("%d messages took over %d s".formatted(late, stop.timeoutMillis() / 1000));
        }
        List<Double> measured = probes.values().stream()
                .filter(probe -> probe.epochMillis() <= stop.toEpochMillis()
                        && probe.epochMillis() + probe.millis(probe.confirmed()) >= stop.fromEpochMillis())
                .map(probe -> probe.millis(probe.confirmed()))
                .toList();
        return new QuietTopic.Report(
                measured.isEmpty() ? 0 : Quantiles.percentiles().index(99).compute(measured),
                probes.values().stream()
                        .mapToDouble(probe -> probe.millis(probe.delivered()))
                        .max()
                        .orElseThrow(),
                clients.tally().failures().stream()
                        .map(failure -> "The quiet topic: " + failure)
                        .toList());
    }
}

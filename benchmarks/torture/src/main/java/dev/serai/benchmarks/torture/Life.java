package dev.serai.benchmarks.torture;

import dev.serai.benchmarks.torture.Victim.Order;
import dev.serai.benchmarks.torture.Victim.Report;
import dev.serai.benchmarks.torture.load.GrpcConsumer;
import dev.serai.benchmarks.torture.load.Lane;
import dev.serai.benchmarks.torture.load.Loop;
import io.grpc.ManagedChannel;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One run of a {@link Victim}, from its start until it is killed, with the gRPC consumer connected to it. */
final class Life implements AutoCloseable {

    /** How long anything may take. It only bounds a hang, so it is far above what is usual. */
    private static final Duration PATIENCE = Duration.ofSeconds(100);

    private final Process process;
    private final GrpcConsumer grpcConsumer;
    private @Nullable ManagedChannel channel;
    private @Nullable Loop grpcLoop;

    private boolean publish;
    private List<Lane> consume = List.of();
    private long clockOffsetMillis;

    Life(Process process, GrpcConsumer grpcConsumer, long clockOffsetMillis) {
        this.process = process;
        this.grpcConsumer = grpcConsumer;
        this.clockOffsetMillis = clockOffsetMillis;
    }

    long pid() {
        return process.pid();
    }

    /** Waits for the broker to open, and tells whether it did before the process was killed. */
    boolean opens() throws InterruptedException {
        if (ask() != null) {
            return true;
        }
        Failure.unless(process.waitFor() == 128 + 9, "The broker did not open; see victim.log.");
        return false;
    }

    void publish() {
        publish = true;
        report();
    }

    /** Starts the consumers of all lanes but {@link Lane#LATE}. */
    void consume() {
        consumeAllBut(List.of(Lane.ONCE, Lane.LATE));
    }

    /** Stops publishing, and consumes every lane. */
    void startDraining() {
        publish = false;
        consumeAllBut(List.of(Lane.ONCE));
    }

    void drain() throws InterruptedException {
        startDraining();
        await("an empty backlog", report -> report.backlog() == 0);
    }

    private void consumeAllBut(List<Lane> spared) {
        consume =
                Stream.of(Lane.values()).filter(lane -> !spared.contains(lane)).toList();
        int port = report().port();
        if (channel == null) {
            ManagedChannel opened = GrpcConsumer.connect(port);
            channel = opened;
            grpcLoop = new Loop("grpc-consumer", () -> grpcConsumer.consume(opened));
        }
    }

    void setClockOffset(long millis) {
        clockOffsetMillis = millis;
        report();
    }

    /** Waits until this many more messages are confirmed. */
    void awaitPublishes(int messages) throws InterruptedException {
        long target = report().confirmed() + messages;
        await(messages + " publishes", report -> report.confirmed() >= target);
    }

    void await(String what, Predicate<Report> condition) throws InterruptedException {
        Instant deadline = Instant.now().plus(PATIENCE);
        for (Report report = report(); !condition.test(report); report = report()) {
            Failure.unless(Instant.now().isBefore(deadline), "Waited in vain for " + what + ": " + report);
            Thread.sleep(20);
        }
    }

    Report report() {
        Report report = ask();
        if (report == null) {
            throw new Failure("The victim died or hung; see victim.log.");
        }
        Failure.unless(report.unclear() == 0, "A publish failed without a clear reason: " + report);
        return report;
    }

    /** Null if the victim is dead. */
    private @Nullable Report ask() {
        CompletableFuture<Boolean> hang = new CompletableFuture<>();
        var unused = hang.completeOnTimeout(true, PATIENCE.toSeconds(), TimeUnit.SECONDS)
                .thenRun(process.toHandle()::destroy);
        try {
            process.outputWriter().write(Victim.JSON.toJson(new Order(publish, consume, clockOffsetMillis)) + "\n");
            process.outputWriter().flush();
            return Victim.JSON.fromJson(process.inputReader().readLine(), Report.class);
        } catch (IOException brokenPipe) {
            return null;
        } finally {
            hang.cancel(false);
        }
    }

    /** Sends {@code SIGKILL}, and waits for the process to be gone. */
    @Override
    public void close() {
        process.destroyForcibly();
        if (channel != null && grpcLoop != null) {
            channel.shutdownNow();
            grpcLoop.close();
        }
        process.onExit().join();
    }
}

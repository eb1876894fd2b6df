package dev.serai.benchmarks.scale;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.collect.Streams;
import com.google.common.io.Files;
import com.sun.management.GarbageCollectionNotificationInfo;
import dev.serai.benchmarks.ChildJvms;
import dev.serai.benchmarks.Machine;
import dev.serai.benchmarks.PerformanceTarget;
import dev.serai.benchmarks.Pipeline;
import dev.serai.broker.admin.SubscriptionStatus;
import dev.serai.camel.PubsubComponent;
import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.function.BooleanSupplier;
import javax.management.NotificationEmitter;
import javax.management.openmbean.CompositeData;
import org.apache.camel.util.function.ThrowingRunnable;

/** Records the measurements of one step of a scale case. It is also the main class of the JVM that runs the step. */
public final class StepRecorder {

    private static final double MB = 1e6;
    private static final double RETURNED_MB = 32;
    private static final Duration TIMEOUT = Duration.ofSeconds(75);

    /** What a step measured. */
    record Measurements(
            Map<String, Double> figures, List<PerformanceTarget> targets, double heapMb, double residentMb) {}

    private final Path data;
    private final Map<String, Double> figures = new LinkedHashMap<>();
    private final List<PerformanceTarget> targets = new ArrayList<>();
    private final LongAccumulator heapAfterGc = new LongAccumulator(Math::max, 0);

    private StepRecorder(Path data) {
        this.data = data;
    }

    /** Takes a case, the index of its step, a size and a data directory. */
    public static void main(String[] args) {
        try {
            StepRecorder recorder = new StepRecorder(Path.of(args[3]));
            recorder.watchCollections();
            ScaleCase.valueOf(args[0]).steps.get(Integer.parseInt(args[1])).run(recorder, Integer.parseInt(args[2]));
            ChildJvms.answer(recorder.measurements());
        } catch (Throwable e) {
            ChildJvms.exitWith(e);
        }
        Runtime.getRuntime().halt(0);
    }

    Path data() {
        return data;
    }

    void time(String what, ThrowingRunnable<Exception> work) throws Exception {
        long start = System.nanoTime();
        work.run();
        figures.put(what + ", s", secondsSince(start));
    }

    void record(PerformanceTarget target) {
        targets.add(target);
    }

    /** Records that the broker is serving again. The time counts from the launch of this JVM. */
    void recordRestart() {
        long millis = System.currentTimeMillis()
                - ManagementFactory.getRuntimeMXBean().getStartTime();
        targets.add(PerformanceTarget.below("restart, s", millis / 1e3, 5));
    }

    /** Records the heap that is really in use, without the old garbage that a young collection leaves. */
    void recordLiveHeap() {
        System.gc();
        figures.put(
                "live heap, MB",
                ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() / MB);
    }

    /** Records the size of the data directory. */
    void recordDisk() {
        figures.put("on disk, MB", diskMb());
    }

    /**
     * Records how long the disk space takes to be freed after the last ack. It waits longer than the goal allows, so a
     * timeout counts as a miss.
     */
    void awaitDiskReturned() throws InterruptedException {
        long start = System.nanoTime();
        eventually(() -> diskMb() < RETURNED_MB);
        figures.put("left on disk, MB", diskMb());
        targets.add(PerformanceTarget.atMost("from the last ack to under 32 MB on disk, s", secondsSince(start), 60));
    }

    /** Records the CPU use of the whole idle process, over two of the engine's housekeeping periods. */
    void recordIdleCpu() throws InterruptedException {
        // For the JIT compiler to finish what came before.
        Thread.sleep(3_000);
        Duration before = cpuTime();
        long start = System.nanoTime();
        Thread.sleep(20_000);
        double percent = cpuTime().minus(before).toNanos() / 1e7 / secondsSince(start);
        targets.add(PerformanceTarget.atMost("idle CPU, % of a core", percent, 1));
    }

    /** Fails unless the pipeline's subscription comes to have this many unacked, and this many of them in flight. */
    static void awaitBacklog(Pipeline pipeline, long unacked, int inFlight) throws InterruptedException {
        checkState(
                eventually(() -> {
                    SubscriptionStatus status = status(pipeline);
                    return status.backlogMessages() == unacked && status.inFlight() == inFlight;
                }),
                "Expected %s unacked and %s in flight: %s",
                unacked,
                inFlight,
                status(pipeline));
    }

    private static SubscriptionStatus status(Pipeline pipeline) {
        return pipeline.context()
                .getComponent("pubsub", PubsubComponent.class)
                .activeBroker()
                .subscriptionStatus("projects/local/subscriptions/billing")
                .join();
    }

    /** Whether a condition came to hold before the timeout. */
    static boolean eventually(BooleanSupplier condition) throws InterruptedException {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - start > TIMEOUT.toNanos()) {
                return false;
            }
            Thread.sleep(20);
        }
        return true;
    }

    /** It uses java.io, which tolerates the files that RocksDB deletes meanwhile. */
    private double diskMb() {
        Iterable<File> files = Files.fileTraverser().breadthFirst(data.toFile());
        return Streams.stream(files).mapToLong(File::length).sum() / MB;
    }

    private void watchCollections() {
        List<String> heap = ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getType() == MemoryType.HEAP)
                .map(MemoryPoolMXBean::getName)
                .toList();
        for (var collector : ManagementFactory.getGarbageCollectorMXBeans()) {
            ((NotificationEmitter) collector)
                    .addNotificationListener(
                            (event, unused) -> {
                                var after = GarbageCollectionNotificationInfo.from((CompositeData) event.getUserData())
                                        .getGcInfo()
                                        .getMemoryUsageAfterGc();
                                heapAfterGc.accumulate(after.entrySet().stream()
                                        .filter(pool -> heap.contains(pool.getKey()))
                                        .mapToLong(pool -> pool.getValue().getUsed())
                                        .sum());
                            },
                            null,
                            null);
        }
    }

    private Measurements measurements() throws IOException {
        return new Measurements(
                figures, targets, heapAfterGc.get() / MB, Machine.peakResidentBytes(ProcessHandle.current()) / MB);
    }

    private static Duration cpuTime() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow();
    }

    private static double secondsSince(long nanoTime) {
        return (System.nanoTime() - nanoTime) / 1e9;
    }
}

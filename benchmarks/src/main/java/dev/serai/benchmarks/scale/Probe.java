package dev.serai.benchmarks.scale;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.collect.Streams;
import com.google.common.io.Files;
import com.sun.management.GarbageCollectionNotificationInfo;
import dev.serai.benchmarks.ChildJvms;
import dev.serai.benchmarks.Machine;
import dev.serai.benchmarks.Pipeline;
import dev.serai.benchmarks.Target;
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

/** Runs one step in this JVM, and is what the step measures with. */
public final class Probe {

    private static final double MB = 1e6;
    private static final double RETURNED_MB = 32;
    private static final Duration PATIENCE = Duration.ofSeconds(75);

    /** What a step found. */
    record Findings(Map<String, Double> figures, List<Target> targets, double heapMb, double residentMb) {}

    private final Path data;
    private final Map<String, Double> figures = new LinkedHashMap<>();
    private final List<Target> targets = new ArrayList<>();
    private final LongAccumulator heapAfterGc = new LongAccumulator(Math::max, 0);

    private Probe(Path data) {
        this.data = data;
    }

    /** Takes a case, the index of its step, a size and a data directory. */
    public static void main(String[] args) {
        try {
            Probe probe = new Probe(Path.of(args[3]));
            probe.watchCollections();
            Case.valueOf(args[0]).steps.get(Integer.parseInt(args[1])).run(probe, Integer.parseInt(args[2]));
            ChildJvms.answer(probe.findings());
        } catch (Throwable e) {
            ChildJvms.die(e);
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

    /** Notes that the broker is serving again. The time counts from the launch of this JVM. */
    void restarted() {
        long millis = System.currentTimeMillis()
                - ManagementFactory.getRuntimeMXBean().getStartTime();
        targets.add(Target.below("restart, s", millis / 1e3, 5));
    }

    /** Notes the heap that is really in use, without the old garbage that a young collection leaves. */
    void noteLiveHeap() {
        System.gc();
        figures.put(
                "live heap, MB",
                ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() / MB);
    }

    /** Notes the size of the data directory. */
    void noteDisk() {
        figures.put("on disk, MB", diskMb());
    }

    /** Called at the last ack. Sizes are sampled for longer than the goal allows, so that running out is a miss. */
    void awaitDiskReturned() throws InterruptedException {
        long start = System.nanoTime();
        eventually(() -> diskMb() < RETURNED_MB);
        figures.put("left on disk, MB", diskMb());
        targets.add(Target.atMost("from the last ack to under 32 MB on disk, s", secondsSince(start), 60));
    }

    /** Measures the whole process, over two of the engine's housekeeping periods. */
    void idle() throws InterruptedException {
        // For the JIT compiler to finish what came before.
        Thread.sleep(3_000);
        Duration before = cpuTime();
        long start = System.nanoTime();
        Thread.sleep(20_000);
        double percent = cpuTime().minus(before).toNanos() / 1e7 / secondsSince(start);
        targets.add(Target.atMost("idle CPU, % of a core", percent, 1));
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

    /** Whether a condition came to hold before patience ran out. */
    static boolean eventually(BooleanSupplier condition) throws InterruptedException {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - start > PATIENCE.toNanos()) {
                return false;
            }
            Thread.sleep(20);
        }
        return true;
    }

    /** By java.io, which tolerates the files that RocksDB deletes meanwhile. */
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

    private Findings findings() throws IOException {
        return new Findings(figures, targets, heapAfterGc.get() / MB, Machine.peakResidentBytes() / MB);
    }

    private static Duration cpuTime() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow();
    }

    private static double secondsSince(long nanoTime) {
        return (System.nanoTime() - nanoTime) / 1e9;
    }
}

package dev.serai.benchmarks.peers;

import dev.serai.benchmarks.DeliveryChecker;
import dev.serai.benchmarks.Machine;
import dev.serai.benchmarks.Pipeline;
import dev.serai.camel.PubsubConstants;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntPredicate;
import org.HdrHistogram.Histogram;
import org.apache.camel.component.seda.SedaComponent;

/** One run of one workload through one contender. */
record Trial(Contender contender, Workload workload, double seconds) {

    private static final int KEYS = 10_000;
    private static final int FILTER_PASSES_ONE_IN = 100;
    private static final long OPEN_LOOP_INTERVAL_NANOS = 1_000_000_000 / 5_000;

    /** Not timed, so that a new queue's first half second does not set its p99. */
    private static final int LEAD_IN_MESSAGES = 2_500;

    private static final int FAN_OUT_MESSAGES_PER_SECOND = 50_000;
    static final String DEFAULTS = "defaults, with fsync";

    /** The figures, and the settings that gave them. */
    record Outcome(Map<Metric, Double> figures, String settings) {}

    /**
     * This trial as a warm-up. Kafka's is longer, since it has far more code to compile. A fan-out's is shorter, since
     * a fan-out is not timed.
     */
    Trial asWarmUp() {
        boolean brief = workload == Workload.FANOUT1 || workload == Workload.FANOUT10;
        boolean kafka = contender == Contender.KAFKA || contender == Contender.KAFKA_FSYNC;
        return new Trial(contender, workload, kafka ? seconds * 2 : brief ? seconds / 3 : seconds);
    }

    Outcome run(Path data) throws Exception {
        if (contender == Contender.DISK) {
            return onBareDisk(data);
        }
        if (workload == Workload.FANOUT1 || workload == Workload.FANOUT10) {
            return fanOut(data, workload == Workload.FANOUT1 ? 1 : 10);
        }
        if (workload == Workload.PIPELINE || workload == Workload.PIPELINEKEYS) {
            return TransactedRoute.run(data, workload == Workload.PIPELINE ? 0 : KEYS, seconds);
        }
        QueueUnderTest queue = open(data);
        Map<Metric, Double> figures = measure(queue);
        queue.stop();
        return new Outcome(
                figures, "to " + queue.producerUri() + "; from " + queue.consumerUri() + "; " + queue.settings());
    }

    private QueueUnderTest open(Path data) throws Exception {
        return switch (contender) {
            case ARTEMIS -> new ArtemisQueue(workload, data);
            case KAFKA -> new KafkaQueue(workload, false);
            case KAFKA_FSYNC -> new KafkaQueue(workload, true);
            // By default a full queue throws.
            case SEDA ->
                new QueueUnderTest.InProcess(
                        new SedaComponent(),
                        "seda:orders?size=10000&blockWhenFull=true",
                        "seda:orders?size=10000&pollTimeout=50",
                        "nothing stored");
            case SERAI ->
                new QueueUnderTest.InProcess(
                        Pipeline.pubsub(data), "pubsub:orders", "pubsub:billing?topic=orders" + options(), DEFAULTS);
            case DISK -> throw new IllegalStateException("The disk is no queue");
        };
    }

    private String options() {
        return switch (workload) {
            case KEYS -> "&messageOrderingEnabled=true";
            case FILTER -> "&filter=RAW(attributes.country = \"JP\")";
            default -> "";
        };
    }

    private boolean isExpected(int number) {
        return workload != Workload.FILTER || number % FILTER_PASSES_ONE_IN == 0;
    }

    private Map<Metric, Double> measure(QueueUnderTest queue) throws Exception {
        DeliveryChecker checker = new DeliveryChecker();
        Map<Metric, Double> figures;
        int sent;
        try (Pipeline pipeline =
                new Pipeline(queue.component(), queue.producerUri(), Map.of(queue.consumerUri(), checker))) {
            prepare(pipeline, checker);
            figures = workload == Workload.LATENCY ? latency(pipeline, checker) : rate(queue, pipeline, checker);
            sent = pipeline.sent();
        }
        // Once more, for a duplicate that came after the last message.
        checker.await(sent, this::isExpected);
        return figures;
    }

    /** Ends with a message through the whole pipeline, so that connecting and joining a group are not timed. */
    private void prepare(Pipeline pipeline, DeliveryChecker checker) throws Exception {
        switch (workload) {
            case KEYS -> {
                pipeline.customize(
                        (message, n) -> message.setHeader(PubsubConstants.ORDERING_KEY, "customer-" + n % KEYS));
                checker.requireOrder(number -> number - KEYS);
            }
            case FILTER ->
                pipeline.customize((message, n) -> message.setHeader("country", isExpected(n) ? "JP" : "FR"));
            case SLOWDISK -> SlowFsync.verify(pipeline::send);
            default -> {}
        }
        pipeline.consume();
        pipeline.send();
        checker.await(pipeline.sent(), this::isExpected);
    }

    /** From the first send until every send is confirmed and every message that is due has arrived. */
    private Map<Metric, Double> rate(QueueUnderTest queue, Pipeline pipeline, DeliveryChecker checker)
            throws Exception {
        int first = pipeline.sent();
        long start = System.nanoTime();
        IntPredicate more = number -> System.nanoTime() - start < seconds * 1e9;
        switch (workload) {
            case BLOCKING16 -> BlockingProducers.repeat(16, () -> more.test(0), pipeline::send);
            case AWAITED -> BlockingProducers.repeat(1, () -> more.test(0), pipeline::send);
            default -> queue.sendInBulk(pipeline, more);
        }
        checker.await(pipeline.sent(), this::isExpected);
        return Map.of(Metric.RATE, (pipeline.sent() - first) * 1e9 / (System.nanoTime() - start));
    }

    /**
     * Each message is timed from when it was scheduled to be sent, so a stall counts for every message that it delays.
     */
    private Map<Metric, Double> latency(Pipeline pipeline, DeliveryChecker checker) throws InterruptedException {
        Histogram nanos = new Histogram(3);
        int total = LEAD_IN_MESSAGES + (int) (seconds * 1e9 / OPEN_LOOP_INTERVAL_NANOS);
        long start = System.nanoTime() + 10_000_000;
        checker.listen(number -> {
            if (number >= LEAD_IN_MESSAGES) {
                nanos.recordValue(System.nanoTime() - scheduled(start, number));
            }
        });
        pipeline.sendWhile(
                number -> {
                    parkUntil(scheduled(start, number));
                    return number < total;
                },
                total);
        checker.await(total);
        return Map.of(
                Metric.P50, nanos.getValueAtPercentile(50) / 1e3, Metric.P99, nanos.getValueAtPercentile(99) / 1e3);
    }

    private static long scheduled(long start, int number) {
        return start + number * OPEN_LOOP_INTERVAL_NANOS;
    }

    /** Spinning would be more punctual, but would take a core from the queue. */
    private static void parkUntil(long nanoTime) {
        while (nanoTime - System.nanoTime() > 0) {
            LockSupport.parkNanos(nanoTime - System.nanoTime());
        }
    }

    /** Counts all that the process writes until the store has closed: log, flushes and compactions. */
    private Outcome fanOut(Path data, int subscriptions) throws Exception {
        int total = (int) (seconds * FAN_OUT_MESSAGES_PER_SECOND);
        Map<String, DeliveryChecker> consumers = new HashMap<>();
        for (int i = 0; i < subscriptions; i++) {
            consumers.put("pubsub:reader-" + i + "?topic=orders", new DeliveryChecker());
        }
        long before;
        try (Pipeline pipeline = new Pipeline(Pipeline.pubsub(data), "pubsub:orders", consumers)) {
            pipeline.consume();
            before = Machine.bytesWritten();
            pipeline.sendUpTo(total);
            for (DeliveryChecker checker : consumers.values()) {
                checker.await(total);
            }
        }
        return new Outcome(
                Map.of(Metric.DISK_BYTES, (double) (Machine.bytesWritten() - before) / total),
                total + " messages in bulk; " + DEFAULTS);
    }

    private Outcome onBareDisk(Path data) throws Exception {
        if (workload == Workload.SLOWDISK) {
            SlowFsync.verify(() -> BareDisk.rate(data, 1, 0));
        }
        int batch =
                switch (workload) {
                    case AWAITED -> 1;
                    case BLOCKING16 -> 16;
                    default -> Pipeline.BULK_IN_FLIGHT;
                };
        return new Outcome(
                Map.of(Metric.RATE, BareDisk.rate(data, batch, Math.min(seconds, 1))),
                batch + " to each append and fdatasync");
    }
}

package dev.serai.benchmarks.peers;

import static dev.serai.benchmarks.peers.Contender.DISK;
import static dev.serai.benchmarks.peers.Contender.DURABLE_PEERS;
import static dev.serai.benchmarks.peers.Contender.SEDA;
import static dev.serai.benchmarks.peers.Metric.DISK_BYTES;
import static dev.serai.benchmarks.peers.Metric.P50;
import static dev.serai.benchmarks.peers.Metric.P99;
import static dev.serai.benchmarks.peers.Metric.RATE;
import static dev.serai.benchmarks.peers.Workload.AWAITED;
import static dev.serai.benchmarks.peers.Workload.BLOCKING16;
import static dev.serai.benchmarks.peers.Workload.BULK;
import static dev.serai.benchmarks.peers.Workload.FANOUT1;
import static dev.serai.benchmarks.peers.Workload.FANOUT10;
import static dev.serai.benchmarks.peers.Workload.FILTER;
import static dev.serai.benchmarks.peers.Workload.KEYS;
import static dev.serai.benchmarks.peers.Workload.LATENCY;
import static dev.serai.benchmarks.peers.Workload.PIPELINE;
import static dev.serai.benchmarks.peers.Workload.SLOWDISK;

import dev.serai.benchmarks.PerformanceTarget;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Serai's performance targets, as ratios between figures of the same run. */
final class PeerTargets {

    private PeerTargets() {}

    /** Returns the targets whose figures were all measured. */
    static List<PerformanceTarget> of(TrialResults results) {
        return Stream.of(
                        results.versus(DURABLE_PEERS, BULK, RATE)
                                .map(x -> PerformanceTarget.atLeast("Bulk ÷ best durable peer", x, 2)),
                        results.versus(List.of(SEDA), BULK, RATE)
                                .map(x -> PerformanceTarget.atLeast("Bulk ÷ seda", x, 0.4)),
                        results.versus(DURABLE_PEERS, BLOCKING16, RATE)
                                .map(x -> PerformanceTarget.atLeast("16 blocking ÷ best durable peer", x, 5)),
                        results.versus(DURABLE_PEERS, AWAITED, RATE)
                                .map(x -> PerformanceTarget.atLeast("Awaited ÷ best durable peer", x, 2)),
                        results.versus(List.of(DISK), AWAITED, RATE)
                                .map(x -> PerformanceTarget.atLeast("Awaited ÷ bare fsync rate", x, 0.5)),
                        results.versus(DURABLE_PEERS, LATENCY, P50)
                                .map(x -> PerformanceTarget.below("p50 latency ÷ best durable peer", x, 1)),
                        results.versus(DURABLE_PEERS, LATENCY, P99)
                                .map(x -> PerformanceTarget.below("p99 latency ÷ best durable peer", x, 1)),
                        results.versus(FANOUT1, FANOUT10, DISK_BYTES)
                                .map(x -> PerformanceTarget.atMost("Disk bytes of ten subscriptions ÷ one", x, 1.3)),
                        results.versus(BULK, KEYS, RATE)
                                .map(x -> PerformanceTarget.atLeast("10,000 keys ÷ plain bulk", x, 0.5)),
                        results.versus(BULK, PIPELINE, RATE)
                                .map(x -> PerformanceTarget.atLeast("Transacted route ÷ plain bulk", x, 0.5)),
                        results.versus(BULK, FILTER, RATE)
                                .map(x -> PerformanceTarget.atLeast("1% filter ÷ plain bulk", x, 0.5)),
                        results.versus(BULK, SLOWDISK, RATE)
                                .map(x -> PerformanceTarget.atLeast("2 ms more for each fsync ÷ plain bulk", x, 0.5)))
                .flatMap(Optional::stream)
                .toList();
    }
}

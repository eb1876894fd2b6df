package dev.serai.benchmarks.peers;

import java.util.Locale;

/** A way of sending messages. All workloads send messages of 1 KiB. */
enum Workload {
    BULK("Bulk, 1,000 in flight"),
    BLOCKING16("16 blocking producers"),
    AWAITED("One awaited producer"),
    LATENCY("Latency at 5,000 a second"),
    KEYS("Bulk on 10,000 ordering keys"),
    PIPELINE("A transacted route between two topics"),
    PIPELINEKEYS("A transacted route on 10,000 ordering keys"),
    FILTER("Bulk through a filter that passes 1%"),
    FANOUT1("One subscription"),
    FANOUT10("Ten subscriptions"),
    SLOWDISK("Bulk with 2 ms added to each fsync");

    final String title;

    Workload(String title) {
        this.title = title;
    }

    boolean appliesTo(Contender contender) {
        return switch (this) {
            case BULK, BLOCKING16, AWAITED -> true;
            case LATENCY -> contender != Contender.DISK;
            case SLOWDISK -> contender == Contender.SERAI || contender == Contender.DISK;
            case KEYS, PIPELINE, PIPELINEKEYS, FILTER, FANOUT1, FANOUT10 -> contender == Contender.SERAI;
        };
    }

    /** Its name on the command line and in JSON. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}

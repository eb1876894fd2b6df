package dev.serai.benchmarks.peers;

import java.util.List;
import java.util.Locale;

/** A queue or a baseline that the comparison measures, each in a JVM of its own. */
enum Contender {
    SERAI("Serai"),
    SEDA("seda:"),
    ARTEMIS("Artemis"),
    KAFKA("Kafka, no fsync"),
    KAFKA_FSYNC("Kafka, fsync"),
    /** No queue: a file that is appended to and synced. */
    DISK("Bare disk");

    /** Kafka counts even without fsync, since that is how it is usually run. */
    static final List<Contender> DURABLE_PEERS = List.of(ARTEMIS, KAFKA, KAFKA_FSYNC);

    static final List<Contender> FSYNCING_PEERS = List.of(ARTEMIS, KAFKA_FSYNC);

    final String title;

    Contender(String title) {
        this.title = title;
    }

    /** Its name on the command line and in JSON. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}

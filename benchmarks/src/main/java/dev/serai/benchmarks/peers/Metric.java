package dev.serai.benchmarks.peers;

/** A figure that a trial measures. */
enum Metric {
    RATE("messagesPerSecond", "messages a second"),
    P50("p50Micros", "p50, µs"),
    P99("p99Micros", "p99, µs"),
    DISK_BYTES("diskBytesPerMessage", "disk bytes a message");

    final String key;
    final String unit;

    Metric(String key, String unit) {
        this.key = key;
        this.unit = unit;
    }
}

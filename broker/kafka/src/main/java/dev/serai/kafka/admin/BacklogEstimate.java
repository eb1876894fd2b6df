package dev.serai.kafka.admin;

import dev.serai.broker.internal.status.SubscriptionFacts;
import dev.serai.kafka.fetch.LogReader;
import dev.serai.kafka.progress.KafkaPartition;
import dev.serai.kafka.record.LogRecord;

/**
 * Works out the size and age of a backlog. Kafka knows neither bytes nor filters, so the front of each partition is read. A
 * small backlog is counted exactly. The rest of a large one is taken to pass the filter, and to have the same average size.
 */
final class BacklogEstimate {

    private static final int MAX_PAGES = 8;
    private static final int ENOUGH_MESSAGES = 500;

    private BacklogEstimate() {}

    static SubscriptionFacts.BacklogSize of(LogReader reader, SubscriptionView view) {
        long messages = 0;
        long bytes = 0;
        long oldest = view.at().wall();
        long skipped = 0;
        for (KafkaPartition partition : view.partitions()) {
            BacklogScan scan = new BacklogScan(reader, view, partition);
            long seen = 0;
            long seenBytes = 0;
            for (int pages = 0; pages < MAX_PAGES && seen < ENOUGH_MESSAGES && scan.hasMore(); pages++) {
                for (LogRecord record : scan.page()) {
                    seen++;
                    seenBytes += record.size();
                    oldest = Math.min(oldest, record.publishMillis());
                }
            }
            messages += seen + scan.unread();
            bytes += seenBytes + (seen == 0 ? 0 : scan.unread() * (seenBytes / seen));
            skipped += scan.skipped();
        }
        return new SubscriptionFacts.BacklogSize(messages, bytes, oldest, skipped);
    }
}

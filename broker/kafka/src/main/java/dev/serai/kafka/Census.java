package dev.serai.kafka;

import dev.serai.broker.admin.SubscriptionStatus;
import java.time.Duration;

/**
 * The size and age of a backlog. Kafka knows neither bytes nor filters, so the front of each partition is read: a small
 * backlog is counted exactly, and the rest of a large one is taken to be owed, and of the same average size.
 *
 * @param oldestMillis when its oldest message was published; now, if it is empty
 * @param skipped how many messages were read and found not to be for the subscription
 */
record Census(long messages, long bytes, long oldestMillis, long skipped) {

    private static final int MAX_PAGES = 4;
    private static final int ENOUGH_MESSAGES = 500;

    static Census of(Readers readers, Standing standing) {
        long messages = 0;
        long bytes = 0;
        long oldest = standing.at().wall();
        long skipped = 0;
        for (Partition partition : standing.partitions()) {
            Scan scan = new Scan(readers, standing, partition);
            long seen = 0;
            long seenBytes = 0;
            for (int pages = 0; pages < MAX_PAGES && seen < ENOUGH_MESSAGES && scan.hasMore(); pages++) {
                for (LogRecord record : scan.page()) {
                    seen++;
                    seenBytes += record.message().size();
                    oldest = Math.min(oldest, record.publishMillis());
                }
            }
            messages += seen + scan.unread();
            bytes += seenBytes + (seen == 0 ? 0 : scan.unread() * (seenBytes / seen));
            skipped += scan.skipped();
        }
        return new Census(messages, bytes, oldest, skipped);
    }

    SubscriptionStatus status(Standing standing) {
        Totals totals = standing.totals();
        return new SubscriptionStatus(
                messages,
                bytes,
                Duration.ofMillis(standing.at().wall() - oldestMillis),
                standing.inFlight(),
                standing.presences().stream().mapToInt(Presence::consumers).sum(),
                totals.deadLettered(),
                totals.expired(),
                0);
    }
}

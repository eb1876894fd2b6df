package dev.serai.routes.cost;

import static com.google.common.base.Preconditions.checkArgument;
import static java.math.MathContext.DECIMAL128;

import dev.serai.broker.internal.rules.MessageRules;
import java.math.BigDecimal;

/**
 * A steady flow of messages, for one monthly bill.
 *
 * @param bytesPerSecond what is published
 * @param messageBytes the size of one message
 * @param batchSize the messages in each request to Pub/Sub, publishing or delivering
 * @param subscriptions how many read every message: subscriptions, Kinesis consumers or consumer groups
 * @param days the length of the month
 */
public record Workload(BigDecimal bytesPerSecond, BigDecimal messageBytes, int batchSize, int subscriptions, int days) {

    private static final BigDecimal MAX_RATE = BigDecimal.TEN.pow(12);

    /** Refuses, with an {@link IllegalArgumentException}, what is past Pub/Sub's limits or is not a month. */
    public Workload {
        checkArgument(
                bytesPerSecond.signum() >= 0 && bytesPerSecond.compareTo(MAX_RATE) <= 0,
                "The throughput must be from 0 to 1 TB/s.");
        checkArgument(
                messageBytes.compareTo(BigDecimal.ONE) >= 0
                        && messageBytes.compareTo(BigDecimal.valueOf(MessageRules.MAX_DATA_BYTES)) <= 0,
                "The message size must be from 1 B to 10 MB, which is Pub/Sub's limit.");
        checkArgument(
                batchSize >= 1 && batchSize <= 1_000,
                "The batch size must be from 1 to 1,000, which is Pub/Sub's limit.");
        checkArgument(
                subscriptions >= 0 && subscriptions <= 10_000,
                "The number of subscriptions must be from 0 to 10,000, which is Pub/Sub's limit.");
        checkArgument(days >= 1 && days <= 31, "The days must be from 1 to 31, since tiers start afresh each month.");
    }

    /** Thirty days of messages that are not batched. An average size below one byte counts as one. */
    public static Workload of(double bytesPerSecond, double messageBytes, int subscriptions) {
        return new Workload(
                BigDecimal.valueOf(bytesPerSecond),
                BigDecimal.valueOf(Math.max(1, messageBytes)),
                1,
                subscriptions,
                30);
    }

    Workload at(BigDecimal rate) {
        return new Workload(rate, messageBytes, batchSize, subscriptions, days);
    }

    BigDecimal hours() {
        return BigDecimal.valueOf(24L * days);
    }

    BigDecimal seconds() {
        return BigDecimal.valueOf(86_400L * days);
    }

    BigDecimal messagesPerSecond() {
        return bytesPerSecond.divide(messageBytes, DECIMAL128);
    }

    BigDecimal messages() {
        return messagesPerSecond().multiply(seconds());
    }

    BigDecimal readBytesPerSecond() {
        return bytesPerSecond.multiply(BigDecimal.valueOf(subscriptions));
    }
}

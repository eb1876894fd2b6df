package dev.serai.benchmarks.scale;

import static com.google.common.base.Preconditions.checkState;

import dev.serai.benchmarks.Arrivals;
import dev.serai.benchmarks.Payloads;
import dev.serai.benchmarks.Pipeline;
import dev.serai.camel.PubsubAcknowledge;
import dev.serai.camel.PubsubConstants;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.camel.Exchange;
import org.apache.camel.Message;

/** Every message fails once, and all wait out their backoff together, across a restart. */
final class Backoff {

    private Backoff() {}

    /** A retry before the last first attempt would show as a duplicate, so all are in backoff at once. */
    static void failAll(Probe probe, int size) throws Exception {
        Arrivals arrivals = new Arrivals();
        try (Pipeline pipeline = Pipeline.throughSerai(probe.data(), options(size) + "&ackMode=NONE", exchange -> {
            exchange.getMessage()
                    .getHeader(PubsubConstants.ACKNOWLEDGE, PubsubAcknowledge.class)
                    .nack("The database is down");
            arrivals.process(exchange);
        })) {
            pipeline.consume();
            probe.time("publish and nack", () -> {
                pipeline.sendUpTo(size);
                arrivals.await(size);
            });
            Probe.awaitBacklog(pipeline, size, 0);
            probe.noteLiveHeap();
        }
    }

    /** The restart lasts until a fresh message has passed those that wait. */
    static void retryAll(Probe probe, int size) throws Exception {
        Arrivals arrivals = new Arrivals(Payloads.SIZE, backoff(size).multipliedBy(2));
        CountDownLatch fresh = new CountDownLatch(1);
        AtomicInteger untimely = new AtomicInteger();
        try (Pipeline pipeline = Pipeline.throughSerai(probe.data(), options(size), exchange -> {
            if (Payloads.numberOf(exchange.getMessage().getBody(byte[].class)) == size) {
                fresh.countDown();
            } else if (!isTimelyRetry(exchange, size)) {
                untimely.incrementAndGet();
            }
            arrivals.process(exchange);
        })) {
            pipeline.consume();
            pipeline.stamp((message, number) -> message.setBody(Payloads.numbered(size)));
            pipeline.send();
            checkState(fresh.await(1, TimeUnit.MINUTES), "A fresh message is held up by those in backoff");
            probe.restarted();
            probe.time("wait and retry", () -> arrivals.await(size + 1));
            checkState(untimely.get() == 0, "%s retries came early, or not as a second attempt", untimely);
            Probe.awaitBacklog(pipeline, 0, 0);
        }
    }

    private static boolean isTimelyRetry(Exchange exchange, int size) {
        Message message = exchange.getMessage();
        Instant published = message.getHeader(PubsubConstants.PUBLISH_TIME, Instant.class);
        return message.getHeader(PubsubConstants.DELIVERY_ATTEMPT, Integer.class) == 2
                && !Instant.now().isBefore(published.plus(backoff(size)));
    }

    /** Long enough for all to fail first. */
    private static Duration backoff(int size) {
        return Duration.ofSeconds(6 + size / 40_000);
    }

    private static String options(int size) {
        return "&minimumBackoff=" + backoff(size).toSeconds() + "s";
    }
}

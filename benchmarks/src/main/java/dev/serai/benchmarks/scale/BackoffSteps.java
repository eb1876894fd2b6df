package dev.serai.benchmarks.scale;

import static com.google.common.base.Preconditions.checkState;

import dev.serai.benchmarks.DeliveryChecker;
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

/** The steps in which every message fails once, and all wait in backoff together across a restart. */
final class BackoffSteps {

    private BackoffSteps() {}

    /**
     * Nacks each message once. An early retry would show as a duplicate, so success means that all are in backoff at
     * once.
     */
    static void failAll(StepRecorder recorder, int size) throws Exception {
        DeliveryChecker checker = new DeliveryChecker();
        try (Pipeline pipeline = Pipeline.throughSerai(recorder.data(), options(size) + "&ackMode=NONE", exchange -> {
            exchange.getMessage()
                    .getHeader(PubsubConstants.ACKNOWLEDGE, PubsubAcknowledge.class)
                    .nack("The database is down");
            checker.process(exchange);
        })) {
            pipeline.consume();
            recorder.time("publish and nack", () -> {
                pipeline.sendUpTo(size);
                checker.await(size);
            });
            StepRecorder.awaitBacklog(pipeline, size, 0);
            recorder.recordLiveHeap();
        }
    }

    /** Awaits the retries. The restart counts as done once a new message has overtaken those in backoff. */
    static void retryAll(StepRecorder recorder, int size) throws Exception {
        DeliveryChecker checker =
                new DeliveryChecker(Payloads.SIZE, backoff(size).multipliedBy(2));
        CountDownLatch fresh = new CountDownLatch(1);
        AtomicInteger untimely = new AtomicInteger();
        try (Pipeline pipeline = Pipeline.throughSerai(recorder.data(), options(size), exchange -> {
            if (Payloads.numberOf(exchange.getMessage().getBody(byte[].class)) == size) {
                fresh.countDown();
            } else if (!isTimelyRetry(exchange, size)) {
                untimely.incrementAndGet();
            }
            checker.process(exchange);
        })) {
            pipeline.consume();
            pipeline.customize((message, number) -> message.setBody(Payloads.numbered(size)));
            pipeline.send();
            checkState(fresh.await(1, TimeUnit.MINUTES), "A fresh message is held up by those in backoff");
            recorder.recordRestart();
            recorder.time("wait and retry", () -> checker.await(size + 1));
            checkState(untimely.get() == 0, "%s retries came early, or not as a second attempt", untimely);
            StepRecorder.awaitBacklog(pipeline, 0, 0);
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

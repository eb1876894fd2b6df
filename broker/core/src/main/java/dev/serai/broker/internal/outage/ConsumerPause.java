package dev.serai.broker.internal.outage;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.Delivery;
import dev.serai.broker.internal.log.SummarizingLogger;
import dev.serai.broker.internal.rules.DeadLetterRules;
import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.text.Amounts;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * Decides when one consumer pauses for an {@link Outage}, probes and resumes: the rules of
 * {@link Delivery#releaseAndPause}. It is told of each delivery's start and end. Its caller's lock guards it.
 *
 * <p>Each pause and each resumption begins a new <i>period</i>. Only a delivery that started in the present period tells
 * how things are now, so no other one pauses or resumes the consumer.
 *
 * <p>A message that fails again after the consumer has resumed may be the cause itself. Or the outage may go on, and the
 * probe did not need what is down. Nothing here can tell these apart, so such a message still uses no attempt.
 */
public final class ConsumerPause {

    /** A message that has failed in this many outages runs alone from then on, and begins no further outage. */
    private static final int MAX_OUTAGES_OF_A_MESSAGE = 2;

    private static final int MAX_REMEMBERED_MESSAGES = 10_000;

    /** In how many outages a message has failed, and the period of the last. */
    private record Failures(int outages, long period) {}

    private final Logger log = SummarizingLogger.of(ConsumerPause.class);
    private final String subscription;
    private final BrokerClock clock;

    /** By message id. Null while it would be empty, so that a consumer with no failures looks nothing up. */
    private @Nullable Cache<String, Failures> failed;

    private @Nullable Outage outage;
    private boolean probeIsDue;
    private long period;

    public ConsumerPause(String subscription, BrokerClock clock) {
        this.subscription = Names.id(subscription);
        this.clock = clock;
    }

    /** Null unless the consumer is paused. */
    public @Nullable Outage outage() {
        return outage;
    }

    public boolean isPaused() {
        return outage != null;
    }

    /** Whether a delivery may start. While the consumer is paused, that one is a probe. */
    public boolean allowsStart() {
        return outage == null || probeIsDue;
    }

    /** When {@link #tick} will allow a probe, or {@link Long#MAX_VALUE}. */
    public long nextTickMillis() {
        return outage == null || probeIsDue ? Long.MAX_VALUE : outage.nextProbeMillis();
    }

    /** Returns whether a probe has become due. */
    public boolean tick() {
        boolean becomesDue = !allowsStart() && nextTickMillis() <= clock.elapsedMillis();
        probeIsDue |= becomesDue;
        return becomesDue;
    }

    /** Whether a delivery that starts now should share its fate with no other. */
    public boolean runsAlone(Delivery delivery) {
        return outage != null || (failed != null && failuresOf(delivery).outages() >= MAX_OUTAGES_OF_A_MESSAGE);
    }

    /** A delivery starts. Returns the period, which the methods for its end take. */
    public long started() {
        if (outage != null) {
            probeIsDue = false;
            outage.probeStarted(clock.elapsedMillis());
        }
        return period;
    }

    /** A delivery was processed, or failed for another cause than an outage. */
    public void completed(Delivery delivery, long startedIn) {
        if (failed != null) {
            failed.invalidate(delivery.messageId());
            failed = failed.size() == 0 ? null : failed;
        }
        if (outage != null && startedIn == period) {
            log.info(
                    "The consumer of {} resumes, after a pause of {}.",
                    subscription,
                    Amounts.duration(Duration.ofMillis(clock.elapsedMillis() - outage.sinceMillis())));
            outage = null;
            period++;
        }
    }

    /** A delivery ended with no result, as by a release or at the end of its lease. */
    public void abandoned(long startedIn) {
        if (outage != null && startedIn == period) {
            outage.probeAbandoned(clock.elapsedMillis());
        }
    }

    /**
     * A delivery failed because something else is down.
     *
     * @return whether the pause paces its message. If not, the message must be paced as any release is.
     */
    public boolean failed(Delivery delivery, long startedIn, String reason) {
        Failures before = failuresOf(delivery);
        if (startedIn == period) {
            if (outage != null) {
                probeIsDue = false;
                outage.probeFailed(reason, clock.elapsedMillis());
            } else if (before.outages() >= MAX_OUTAGES_OF_A_MESSAGE) {
                log.warn(
                        "Message {} of {} keeps failing while others do not. It no longer pauses the consumer, and is"
                                + " retried with no attempt used: {}",
                        delivery.messageId(),
                        subscription,
                        DeadLetterRules.errorText(reason));
            } else {
                pause(reason);
            }
        }
        if (outage != null && before.period() != period) {
            remember(delivery, new Failures(before.outages() + 1, period));
        }
        return outage != null;
    }

    private void pause(String reason) {
        outage = new Outage(reason, clock.elapsedMillis());
        probeIsDue = false;
        period++;
        log.warn(
                "The consumer of {} pauses, and tries one message at a time until this ends: {}",
                subscription,
                outage.failure());
    }

    private Failures failuresOf(Delivery delivery) {
        Failures known = failed == null ? null : failed.getIfPresent(delivery.messageId());
        return known == null ? new Failures(0, -1) : known;
    }

    private void remember(Delivery delivery, Failures failures) {
        if (failed == null) {
            failed = CacheBuilder.newBuilder()
                    .concurrencyLevel(1)
                    .maximumSize(MAX_REMEMBERED_MESSAGES)
                    .build();
        }
        failed.put(delivery.messageId(), failures);
    }
}

package dev.serai.benchmarks.scale;

import java.util.List;
import java.util.Locale;

/**
 * A scale case, which is a few steps on one data directory. Each step has a JVM of its own, so a real restart lies
 * between two steps.
 */
enum ScaleCase {
    BACKLOG("messages in a backlog", 10_000_000, BacklogSteps::fill, BacklogSteps::drain),
    STUCK(
            "messages acked behind one that is not",
            10_000_000,
            StuckMessageSteps::ackAllButFirst,
            StuckMessageSteps::redeliverFirst),
    BACKOFF("messages in backoff", 1_000_000, BackoffSteps::failAll, BackoffSteps::retryAll),
    DELAY("delayed messages", 10_000_000, DelaySteps::schedule, DelaySteps::deliver),
    KEYS("ordering keys, and one that is blocked", 1_000_000, BlockedKeySteps::run),
    SUBSCRIPTIONS("idle subscriptions", 10_000, IdleSubscriptionSteps::create, IdleSubscriptionSteps::idle),
    LARGE("messages of 10 MB", 500, LargeMessageSteps::stream),
    DISK("messages whose disk space is to be returned", 2_000_000, BacklogSteps::fillAndReclaim);

    /**
     * One step, which fails if the broker gives wrong results. Its JVM ends as in a crash, unless it closes the broker.
     */
    interface Step {
        void run(StepRecorder recorder, int size) throws Exception;
    }

    final String subject;
    final int fullSize;

    @SuppressWarnings("ImmutableEnumChecker") // The list and the method references are immutable.
    final List<Step> steps;

    ScaleCase(String subject, int fullSize, Step... steps) {
        this.subject = subject;
        this.fullSize = fullSize;
        this.steps = List.of(steps);
    }

    /** Its name on the command line. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}

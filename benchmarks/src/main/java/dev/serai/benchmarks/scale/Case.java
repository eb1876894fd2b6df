package dev.serai.benchmarks.scale;

import java.util.List;
import java.util.Locale;

/** A case is a few steps on one data directory. Each has a JVM of its own, so between two steps lies a real restart. */
enum Case {
    BACKLOG("messages in a backlog", 10_000_000, Backlog::fill, Backlog::drain),
    STUCK("messages acked behind one that is not", 10_000_000, StuckMessage::overtake, StuckMessage::release),
    BACKOFF("messages in backoff", 1_000_000, Backoff::failAll, Backoff::retryAll),
    KEYS("ordering keys, and one that is blocked", 1_000_000, BlockedKey::run),
    SUBSCRIPTIONS("idle subscriptions", 10_000, IdleSubscriptions::create, IdleSubscriptions::idle),
    LARGE("messages of 10 MB", 500, LargeMessages::stream),
    DISK("messages whose disk space is to be returned", 2_000_000, Backlog::fillAndReclaim);

    /** Fails if the broker's results are wrong. Its JVM ends as in a crash, unless the step has closed the broker. */
    interface Step {
        void run(Probe probe, int size) throws Exception;
    }

    final String subject;
    final int fullSize;

    @SuppressWarnings("ImmutableEnumChecker") // The list and the method references are immutable.
    final List<Step> steps;

    Case(String subject, int fullSize, Step... steps) {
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

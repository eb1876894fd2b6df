package dev.serai.broker.internal.delivery.state;

/**
 * The history of one message's deliveries.
 *
 * @param failures the attempts used
 * @param crashes how often the process died with it in flight, since it last ran to an end
 * @param releases how often a consumer has released it since its last attempt, which is not stored
 */
public record Attempts(int failures, int crashes, int releases) {

    static final Attempts NONE = new Attempts(0, 0);

    /**
     * After one crash, any message in flight may be the cause. After two, it is worth running each alone to find out.
     */
    private static final int CRASHES_BEFORE_ISOLATION = 2;

    /**
     * The wait has stopped growing by then, and messages with the same history share one group in a {@link Schedule}.
     */
    private static final int MAX_COUNTED_RELEASES = 32;

    /** A history as it is stored. */
    public Attempts(int failures, int crashes) {
        this(failures, crashes, 0);
    }

    /** Whether the message must run alone, so that it is known to be the cause if the process crashes again. */
    boolean isolated() {
        return crashes >= CRASHES_BEFORE_ISOLATION;
    }

    /** An attempt that ended without killing the process clears the suspicion. */
    Attempts afterFailure() {
        return new Attempts(failures + 1, 0);
    }

    /** The message ran until it met an outage. That uses no attempt, and clears the suspicion too. */
    Attempts afterOutage() {
        return new Attempts(failures, 0, releases);
    }

    Attempts afterRelease() {
        return new Attempts(failures, crashes, Math.min(releases + 1, MAX_COUNTED_RELEASES));
    }

    Attempts afterCrash() {
        return isolated() ? new Attempts(failures + 1, crashes) : new Attempts(failures, crashes + 1);
    }
}

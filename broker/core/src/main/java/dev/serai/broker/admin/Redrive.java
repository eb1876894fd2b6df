package dev.serai.broker.admin;

import org.jspecify.annotations.Nullable;

/**
 * Which dead letters to return.
 *
 * @param subscription the one that gave up on them
 * @param from the subscription of its dead-letter topic to take them from; null if that topic has just one
 * @param filter in Pub/Sub's filter syntax, over the letters' attributes; empty for all
 * @param dryRun whether only to count them
 */
public record Redrive(String subscription, @Nullable String from, String filter, boolean dryRun) {

    /** All of a subscription's dead letters. */
    public static Redrive all(String subscription) {
        return new Redrive(subscription, null, "", false);
    }

    /**
     * What a redrive did, or would do.
     *
     * @param from the subscription that held the letters
     * @param returned how many went back
     * @param inFlight how many were left because a consumer of that subscription holds them
     */
    public record Result(String from, long returned, long inFlight) {}
}

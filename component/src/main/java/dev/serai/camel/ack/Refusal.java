package dev.serai.camel.ack;

import org.jspecify.annotations.Nullable;

/**
 * A place in a route on which no ack may rest.
 *
 * @param subject a step, such as {@code aggregate()}, or an endpoint
 * @param routeId the route that has it, if it is in one
 * @param reason what is wrong with it and what to do, in words that follow its name
 */
public record Refusal(String subject, @Nullable String routeId, String reason) {

    /** Says this of certain messages, such as those {@code from pubsub:billing}. */
    public String message(String whichMessages) {
        return "Messages " + whichMessages + " could be acked before their work is done: " + subject
                + (routeId == null ? "" : " in route " + routeId) + " " + reason;
    }
}

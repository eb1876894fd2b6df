package dev.serai.camel.ack;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Says which endpoints are refused: those that can return without an exception before their work is done, and that
 * Serai cannot follow. Any other endpoint is believed when it reports success.
 */
final class EndpointRules {

    static final String UNKNOWN_QUEUE =
            "queues the exchange in memory, where Serai cannot follow it. Send to seda: in its"
                    + " place, or set ackMode=NONE and ack the messages yourself.";

    private EndpointRules() {}

    /**
     * Why a message could not be acked safely after a send to this URI, or null if it could. The text continues a
     * sentence that begins with the endpoint's name.
     */
    static @Nullable String refusal(String uri) {
        if (uri.startsWith("disruptor:") || uri.startsWith("disruptor-vm:")) {
            return UNKNOWN_QUEUE;
        }
        if ((uri.startsWith("direct:") || uri.startsWith("kamelet:"))
                && uri.indexOf('?') >= 0
                && uri.toLowerCase(Locale.ROOT).contains("failifnoconsumers=false")) {
            return "drops the exchange while no route reads it, since it has failIfNoConsumers=false. Take that option"
                    + " out. To go on without the route, catch the exception with doTry() or onException().";
        }
        return null;
    }
}

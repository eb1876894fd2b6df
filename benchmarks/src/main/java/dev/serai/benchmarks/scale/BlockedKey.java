package dev.serai.benchmarks.scale;

import dev.serai.benchmarks.Arrivals;
import dev.serai.benchmarks.Pipeline;
import dev.serai.camel.PubsubConstants;

/**
 * A backlog begins with a long run of one key, whose first message stays unacked. Two messages for each of the other keys
 * follow, and must all pass it.
 */
final class BlockedKey {

    private BlockedKey() {}

    static void run(Probe probe, int keys) throws Exception {
        int blocked = keys / 10;
        int total = blocked + 2 * keys;
        Arrivals arrivals = new Arrivals();
        arrivals.requireOrder(number -> number < blocked ? number - 1 : number < blocked + keys ? -1 : number - keys);
        Holder holder = new Holder(arrivals);
        try (Pipeline pipeline =
                Pipeline.throughSerai(probe.data(), "&messageOrderingEnabled=true&ackMode=NONE", holder)) {
            pipeline.stamp((message, number) -> message.setHeader(
                    PubsubConstants.ORDERING_KEY, number < blocked ? "blocked" : "customer-" + number % keys));
            probe.time("publish", () -> pipeline.sendUpTo(total));
            probe.time("drain the other keys", () -> {
                pipeline.consume();
                arrivals.await(total, number -> number == 0 || number >= blocked);
            });
            Probe.awaitBacklog(pipeline, blocked, 1);
            probe.noteLiveHeap();
            probe.time("drain the blocked key", () -> {
                holder.ackTheFirst();
                arrivals.await(total);
            });
            Probe.awaitBacklog(pipeline, 0, 0);
        }
    }
}

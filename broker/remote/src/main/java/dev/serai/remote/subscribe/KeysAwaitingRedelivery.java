package dev.serai.remote.subscribe;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * The ordering keys that wait for Google to send their nacked messages again. It keeps a key's later messages from
 * overtaking one that failed.
 *
 * <p>Google may stream more messages of a key while some are outstanding, so a message that arrives just after a nack
 * may have been sent before it. Such a message is held back until one of the nacked messages arrives again, or until
 * Google has surely received the nack. It is then nacked too, so that it comes again in the right order.
 */
final class KeysAwaitingRedelivery {

    private record Wait(Set<LeasedMessage.Identity> nacked, long until, List<LeasedMessage> heldBack) {}

    private final Map<String, Wait> waitsByKey = new HashMap<>();
    private final Consumer<LeasedMessage> nack;

    KeysAwaitingRedelivery(Consumer<LeasedMessage> nack) {
        this.nack = nack;
    }

    /** Starts to wait for these nacked messages, which share an ordering key. */
    void add(List<LeasedMessage> nacked, long until) {
        Set<LeasedMessage.Identity> identities =
                nacked.stream().map(leased -> leased.identity).collect(Collectors.toSet());
        waitsByKey.put(nacked.get(0).orderingKey, new Wait(identities, until, new ArrayList<>()));
    }

    /** Holds back a message that has just arrived, if it would overtake a nacked one. Returns whether it did. */
    boolean holdBack(LeasedMessage leased) {
        Wait wait = waitsByKey.get(leased.orderingKey);
        if (wait == null) {
            return false;
        }
        if (wait.nacked().contains(leased.identity)) {
            waitsByKey.remove(leased.orderingKey);
            wait.heldBack().forEach(nack);
            return false;
        }
        wait.heldBack().add(leased);
        return true;
    }

    /** Ends the waits that are over at this time. */
    void expire(long time) {
        waitsByKey.values().removeIf(wait -> {
            boolean over = wait.until() <= time;
            if (over) {
                wait.heldBack().forEach(nack);
            }
            return over;
        });
    }
}

package dev.serai.broker;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.pubsub.v1.PubsubMessage;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * A leased message. It is settled once, from any thread, in one of four ways. None of them blocks, and each returns
 * false, changing nothing, if the delivery was already settled or its lease has ended.
 */
public interface Delivery {

    /** The message, with its id and publish time. */
    PubsubMessage message();

    /** The message's id, which may be cheaper to get than the whole message. */
    default String messageId() {
        return message().getMessageId();
    }

    /**
     * The message's data, as an array that the caller may keep and change. A change reaches no other delivery, but this
     * one may show it from then on, since that can spare a copy.
     */
    default byte[] data() {
        return message().getData().toByteArray();
    }

    /** One more than the number of attempts that have failed. */
    int attempt();

    /**
     * Whether the message was in flight at two crashes. Its subscription delivers nothing else until it is settled, so
     * do not wait for more messages to go with it.
     */
    boolean isolated();

    /** The message is done, and is not delivered again. */
    @CanIgnoreReturnValue
    boolean ack();

    /** The attempt failed. The message is retried, or dead-lettered with this reason if that was its last attempt. */
    @CanIgnoreReturnValue
    boolean nack(String reason);

    /**
     * The message was not tried. It is delivered again, with no attempt used: at once the first four times in a row,
     * and then after 100 ms, doubling up to a minute.
     */
    @CanIgnoreReturnValue
    boolean release();

    /** Retrying is pointless. The message goes to the dead-letter topic now; without one, this is a nack. */
    @CanIgnoreReturnValue
    boolean deadLetter(String reason);

    /** Makes the lease last for at least this long from now, even past the subscriber's extension period. */
    void extend(Duration duration);

    /**
     * Asks to process this message as the only one with this key in its subscription. A delivery has at most one key.
     *
     * <p>On true, go ahead: an ack stores the key in the same write, and it is remembered for {@code retention}. On
     * false, forget the delivery, which the broker has taken back. If the key was already processed, the broker acks
     * the message. If the key is in flight, the message waits, using no attempt, and is acked or delivered again
     * depending on how the other delivery ends.
     */
    CompletableFuture<Boolean> claim(String key, Duration retention);
}

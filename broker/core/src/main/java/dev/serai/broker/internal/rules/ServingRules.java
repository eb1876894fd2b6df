package dev.serai.broker.internal.rules;

import static dev.serai.broker.internal.rules.InvalidArguments.invalid;

import com.google.common.base.Ascii;
import com.google.pubsub.v1.Subscription;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Delivery;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The checks and errors for publishers and consumers that the embedded and the Kafka backend share. */
public final class ServingRules {

    /** The longest lease that a client can ask for. */
    public static final Duration MAX_ACK_DEADLINE = Duration.ofMinutes(10);

    private ServingRules() {}

    /** Why a subscription cannot serve a consumer that pushes, or one that pulls; null if it can. */
    public static @Nullable BrokerException refusal(Subscription settings, boolean push) {
        if (settings.getDetached()) {
            return detached(settings);
        }
        return push == PushRules.pushes(settings) ? null : wrongKind(settings);
    }

    /** Checks that a subscription can serve a consumer that pushes, or one that pulls. */
    public static void checkServes(Subscription settings, boolean push) {
        BrokerException refusal = refusal(settings, push);
        if (refusal != null) {
            throw refusal;
        }
    }

    /** Checks that a subscription has not been detached. */
    public static void checkAttached(Subscription settings) {
        if (settings.getDetached()) {
            throw detached(settings);
        }
    }

    /** For any use of a detached subscription. */
    public static BrokerException detached(Subscription settings) {
        return new BrokerException(
                Code.FAILED_PRECONDITION, settings.getName() + " is detached from its topic, which is permanent.");
    }

    /** For a consumer that pulls from a push subscription, or the other way round. */
    private static BrokerException wrongKind(Subscription settings) {
        return new BrokerException(
                Code.FAILED_PRECONDITION,
                settings.getName()
                        + (PushRules.pushes(settings)
                                ? " pushes its messages; remove its pushConfig to pull them."
                                : " has no push endpoint."));
    }

    /** For the consumers that a subscription had when it was deleted. */
    public static BrokerException deleted(Subscription settings) {
        return new BrokerException(Code.NOT_FOUND, "The subscription " + settings.getName() + " was deleted.");
    }

    /** For a publish with a checkpoint, to a topic that would drop it. */
    public static BrokerException keepsNothing(String topic) {
        return new BrokerException(
                Code.FAILED_PRECONDITION,
                topic + " has neither a subscription nor retention, so it would drop these messages.");
    }

    /** For an ack id that is malformed, or another subscription's. */
    public static BrokerException notIssued(Subscription settings, String ackId) {
        return invalid("ack_ids holds '" + Ascii.truncate(ackId, 48, "...") + "', which " + settings.getName()
                + " did not issue.");
    }

    /** Checks the deadline of a change to leases. */
    public static void checkDeadline(Duration deadline) {
        if (deadline.isNegative() || deadline.compareTo(MAX_ACK_DEADLINE) > 0) {
            throw invalid("ack_deadline_seconds is " + deadline.toSeconds() + ": use a value from 0 to 600.");
        }
    }

    /** Checks the retry delay of a nack, and returns its milliseconds. */
    public static long retryDelayMillis(Duration delay) {
        if (delay.isNegative() || delay.compareTo(Delivery.MAX_RETRY_DELAY) > 0) {
            throw invalid("The retry delay is " + delay + ": use one from zero to " + Delivery.MAX_RETRY_DELAY.toHours()
                    + " hours.");
        }
        return delay.toMillis();
    }

    /** Checks the reason of a pause, and returns it. */
    public static String pauseReason(String reason) {
        if (reason.isEmpty()) {
            throw invalid("The reason of a pause is empty: say what is down.");
        }
        return reason;
    }
}

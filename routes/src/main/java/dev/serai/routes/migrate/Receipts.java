package dev.serai.routes.migrate;

import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.BrokerException;
import dev.serai.routes.bridge.EchoNotes;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Tells which records of a source its way back wrote. In Kafka the content tells, since it has a mark or at least a
 * timestamp. In Kinesis any producer may repeat a key and data, so it takes the place that Kinesis confirmed.
 */
final class Receipts {

    /** What to add when a record could not be told from an echo. */
    static final String UNREADABLE = " The notes of what the way back wrote are not at hand: stop 'serai run' and any"
            + " copy, and use the --broker that the migration began with.";

    private static final String ANY_MESSAGE = "";

    private final boolean needed;
    private final @Nullable EchoNotes notes;

    /** Those of the source of a bridge in. */
    Receipts(Leg in, Site site) {
        needed = !in.log().hasOffsets();
        notes = needed ? kept(in.bridge().echoNotes(site.broker())) : null;
    }

    /** Has a bridge in keep them, if its source needs them. */
    static void keep(Leg leg, Site site) {
        if (!leg.bridge().isOut() && !leg.log().hasOffsets()) {
            leg.bridge().echoNotes(site.broker()).keep(leg.log().retention().orElseThrow());
        }
    }

    /** Whether a record with no {@link #idOn} is sure not to be an echo. */
    boolean areReadable() {
        return !needed || notes != null;
    }

    /** Empty if the way back cannot have written a record. Or else the {@link #idOf} the message that it would be. */
    Optional<String> idOn(LogRecord record) {
        if (!needed) {
            return Optional.of(ANY_MESSAGE);
        }
        return notes == null ? Optional.empty() : notes.messageIdOf(record.message());
    }

    /** What tells a message from others with the same content, as far as the source can. */
    String idOf(PubsubMessage message) {
        return needed ? message.getMessageId() : ANY_MESSAGE;
    }

    private static @Nullable EchoNotes kept(EchoNotes notes) {
        try {
            return notes.areKept() ? notes : null;
        } catch (BrokerException e) {
            // On a remote broker, a copy that is still running holds the local state.
            return null;
        }
    }
}

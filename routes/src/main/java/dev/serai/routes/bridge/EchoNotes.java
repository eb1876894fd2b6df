package dev.serai.routes.bridge;

import static dev.serai.broker.BrokerException.await;
import static java.util.Objects.requireNonNull;

import com.google.common.hash.Hashing;
import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.Broker;
import dev.serai.broker.StateStore.Change;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The places in one bridge's source at which a bridge out has written. A note has a digest of the data, and then the id
 * of the message. The bridge in deletes each as it passes, unless they are {@linkplain #keep kept}.
 */
public final class EchoNotes {

    /** What the checkpoint of a note begins with. */
    static final String PREFIX = "echoes/";

    private static final int DIGEST_BYTES = 16;

    private final Broker broker;
    private final String bridge;
    private final String source;
    private final @Nullable TargetType type;

    EchoNotes(Broker broker, String bridge, String source) {
        this.broker = broker;
        this.bridge = bridge;
        this.source = source;
        this.type = BridgeTemplates.targetTypes().get(source);
    }

    /** Keeps them from now on, since nothing else tells an echo from a record that a producer wrote with equal bytes. */
    public void keep() {
        await(broker.state().write(List.of(new Change(keptKey(), ByteString.EMPTY))));
    }

    /** Whether {@link #keep} has been called on this state. */
    public boolean areKept() {
        return await(broker.state().get(keptKey())).isPresent();
    }

    /** The id of the message that a record was made from, if it is noted. The record is given as the bridge reads it. */
    public Optional<String> messageIdOf(PubsubMessage read) {
        String place = requireNonNull(type).placeOf(read);
        return await(broker.state().get(Destination.checkpoints(bridge, source) + PREFIX + place))
                .map(note -> note.substring(DIGEST_BYTES).toStringUtf8());
    }

    static ByteString noteOf(PubsubMessage sent) {
        return digestOf(sent).concat(sent.getMessageIdBytes());
    }

    static boolean describes(ByteString note, PubsubMessage read) {
        return note.startsWith(digestOf(read));
    }

    private String keptKey() {
        return Ledger.prefix(bridge, "echo-notes") + source;
    }

    private static ByteString digestOf(PubsubMessage message) {
        return ByteString.copyFrom(Hashing.murmur3_128()
                .hashBytes(message.getData().asReadOnlyByteBuffer())
                .asBytes());
    }
}

package dev.serai.routes.bridge;

import static dev.serai.broker.BrokerException.await;
import static java.util.Objects.requireNonNull;

import com.google.common.hash.Hashing;
import com.google.common.primitives.Longs;
import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.Broker;
import dev.serai.broker.StateStore;
import dev.serai.broker.StateStore.Change;
import java.math.BigInteger;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The places in one bridge's source at which a bridge out has written. A note has a digest of the data, and then the id
 * of the message. The bridge in deletes each as it passes, unless they are {@linkplain #keep kept} for a time.
 */
public final class EchoNotes {

    /** What the checkpoint of a note begins with. */
    static final String PREFIX = "echoes/";

    private static final int DIGEST_BYTES = 16;

    /** As long as a subscription can hold a message, which also leaves room for a retention that is raised later. */
    private static final Duration SHORTEST_KEPT = Duration.ofDays(31);

    private final Broker broker;
    private final String bridge;
    private final String source;
    private final @Nullable TargetType type;

    /** Spares each listing a walk over deleted keys. One thread adds at a time. */
    private String lastDeleted = "";

    EchoNotes(Broker broker, String bridge, String source) {
        this.broker = broker;
        this.bridge = bridge;
        this.source = source;
        this.type = BridgeTemplates.targetTypes().get(source);
    }

    /**
     * From now on keeps each for the source's retention, and at least 31 days, since nothing else tells an echo from a
     * record that a producer wrote with equal bytes.
     */
    public void keep(Duration retention) {
        ByteString millis = ByteString.copyFrom(Longs.toByteArray(retention.toMillis()));
        await(broker.state().write(List.of(new Change(keptKey(), millis))));
    }

    /** Whether {@link #keep} has been called on this state. */
    public boolean areKept() {
        return await(broker.state().get(keptKey())).isPresent();
    }

    /** The id of the message that a record was made from, if it is noted. The record is given as the bridge reads it. */
    public Optional<String> messageIdOf(PubsubMessage read) {
        String place = requireNonNull(type).placeOf(read);
        return Optional.ofNullable(place)
                .flatMap(found -> await(broker.state().get(keyOf(found))))
                .map(note -> note.substring(DIGEST_BYTES).toStringUtf8());
    }

    /** Notes the places of those that have one. If notes are kept, it deletes some that have been kept long enough. */
    void add(List<Parcel> parcels, long nowMillis) {
        List<Parcel> placed =
                parcels.stream().filter(parcel -> parcel.place() != null).toList();
        if (placed.isEmpty()) {
            return;
        }
        Optional<Long> keptMillis = await(broker.state().get(keptKey()))
                .map(millis -> Math.max(SHORTEST_KEPT.toMillis(), new BigInteger(1, millis.toByteArray()).longValue()));
        List<Change> changes = new ArrayList<>();
        // More go than come, so that what a burst has left dwindles.
        keptMillis.ifPresent(kept -> changes.addAll(deletionsBefore(nowMillis - kept, 2 * placed.size())));
        for (Parcel parcel : placed) {
            String place = requireNonNull(parcel.place());
            PubsubMessage sent = parcel.message();
            changes.add(new Change(keyOf(place), digestOf(sent).concat(sent.getMessageIdBytes())));
            if (keptMillis.isPresent()) {
                changes.add(new Change(timeKey(nowMillis) + place, ByteString.EMPTY));
            }
        }
        await(broker.state().write(changes));
    }

    static boolean describes(ByteString note, PubsubMessage read) {
        return note.startsWith(digestOf(read));
    }

    private List<Change> deletionsBefore(long millis, int max) {
        String end = timeKey(Math.max(0, millis));
        List<Change> deletions = new ArrayList<>();
        for (StateStore.Entry entry : await(broker.state().list(byTime(), lastDeleted, max))) {
            if (entry.key().compareTo(end) < 0) {
                deletions.add(new Change(entry.key(), null));
                deletions.add(new Change(keyOf(entry.key().substring(end.length())), null));
                lastDeleted = entry.key();
            }
        }
        return deletions;
    }

    private String keyOf(String place) {
        return Destination.checkpoints(bridge, source) + PREFIX + place;
    }

    /** The index of the kept notes. A key in it has the time of a note, and then its place. */
    private String byTime() {
        return Ledger.prefix(bridge, "echo-times/" + source);
    }

    private String timeKey(long millis) {
        return byTime() + HexFormat.of().toHexDigits(millis);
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

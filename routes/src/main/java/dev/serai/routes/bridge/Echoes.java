package dev.serai.routes.bridge;

import static dev.serai.broker.BrokerException.await;

import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PubsubMessage;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one bridge in from publishing what a bridge out of the same topic has written to its source.
 *
 * <p>A record that may be changed carries an {@link Origin#mark}. One that may not, or has no room for it, is known by
 * its place: the bridge out notes that among the checkpoints of the bridge in, as one of its {@link EchoNotes}. Both
 * ways err only on the safe side. Without its note, a record is published once more, and is then known by its source id.
 */
final class Echoes {

    private static final String NOTES = EchoNotes.PREFIX;

    private final Destination destination;
    private final @Nullable TargetType type;
    private final EchoNotes stored;

    /** Held from a send until its notes are stored, since the bridge in may read a record before it is confirmed. */
    private final Semaphore turn = new Semaphore(1, true);

    /** Null until the store has been asked. It spares a bridge with no counterpart a lookup for each record. */
    private @Nullable Boolean hasNotes;

    private @Nullable Origin origin;

    Echoes(Destination destination) {
        this.destination = destination;
        this.type = BridgeTemplates.targetTypes().get(destination.source());
        this.stored = new EchoNotes(destination.broker(), destination.bridge(), destination.source());
    }

    Destination destination() {
        return destination;
    }

    /** Takes the echoes out of a batch. */
    void dropFrom(Batch batch) throws InterruptedException {
        if (type == null || batch.messages.isEmpty()) {
            return;
        }
        boolean lookUp = awaitNotes();
        boolean delete = lookUp && !stored.areKept();
        List<CompletableFuture<Optional<ByteString>>> notes = new ArrayList<>();
        if (lookUp) {
            for (PubsubMessage message : batch.messages) {
                notes.add(destination.broker().state().get(destination.keyOf(NOTES + type.placeOf(message))));
            }
        }
        for (int index = batch.messages.size() - 1; index >= 0; index--) {
            PubsubMessage message = batch.messages.get(index);
            Optional<ByteString> note = lookUp ? await(notes.get(index)) : Optional.empty();
            if (delete && note.isPresent()) {
                batch.delete(NOTES + type.placeOf(message));
            }
            // Kafka gives a place to another record after a log is cut back, so the data must match too.
            if (note.filter(noted -> EchoNotes.describes(noted, message)).isPresent() || isOurs(type.markOn(message))) {
                batch.dropEcho(index);
            }
        }
    }

    /** Holds the bridge in back until {@link #endSend}. */
    void beginSend() throws InterruptedException {
        turn.acquire();
        hasNotes = true;
    }

    /** Stores the places of those that were confirmed. */
    void note(List<Parcel> parcels) {
        stored.add(parcels, destination.clock().wallMillis());
    }

    void endSend() {
        turn.release();
    }

    private boolean awaitNotes() throws InterruptedException {
        turn.acquire();
        try {
            // On a cluster, a bridge out may have made the first note on another node.
            if (hasNotes == null || (!hasNotes && destination.state().isShared())) {
                hasNotes = !destination.list(NOTES, "", 1).isEmpty();
            }
            return hasNotes;
        } finally {
            turn.release();
        }
    }

    private boolean isOurs(@Nullable String mark) {
        return mark != null && origin().made(mark);
    }

    private synchronized Origin origin() {
        if (origin == null) {
            origin = Origin.of(destination.broker(), destination.topic());
        }
        return origin;
    }
}

package dev.serai.broker.internal.deadletter;

import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.admin.Redrive;
import dev.serai.broker.internal.delivery.command.DeliveryId;
import dev.serai.broker.internal.delivery.command.PartitionCommand;
import dev.serai.broker.internal.filter.Filter;
import dev.serai.broker.internal.rules.DeadLetterRules;
import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.spi.LogEntry;
import java.util.ArrayList;
import java.util.List;

/**
 * One redrive: it decides which dead letters go back, and counts them. The letters wait in one subscription, the
 * holder, and go back to another, the target. The backend reads the holder's backlog, passes each letter to
 * {@link #consider}, and stores the result in batches.
 */
public final class RedriveJob {

    /** How a backend stores one batch. A failure may double a message, but must never lose one. */
    public interface BatchStore {
        /**
         * Publishes messages for the target alone, and then applies a command to each of the two subscriptions.
         *
         * @param originals may be fewer than the letters, since the target may have some of them already
         */
        void store(List<PubsubMessage> originals, PartitionCommand forHolder, PartitionCommand forTarget);
    }

    private final Subscription target;
    private final Subscription holder;
    private final Filter filter;
    private final boolean dryRun;
    private final DistinctMessages targetBacklog;
    private List<PubsubMessage> originals = new ArrayList<>();
    private List<DeliveryId> letters = new ArrayList<>();
    private long returned;
    private long inFlight;

    /** The target is the subscription that gave up on the messages, and the holder the one that has the letters. */
    public RedriveJob(Redrive request, Subscription target, Subscription holder, DistinctMessages targetBacklog) {
        this.target = target;
        this.holder = holder;
        this.targetBacklog = targetBacklog;
        filter = Filter.parse(request.filter());
        dryRun = request.dryRun();
    }

    /** Checks the names and the filter of a request. */
    public static void check(Redrive request) {
        Names.checkSubscription(request.subscription());
        if (request.from() != null) {
            Names.checkSubscription(request.from());
        }
        Filter.parse(request.filter());
    }

    /**
     * Adds a message of the holder's backlog to the batch, if it is to go back.
     *
     * @param originalMayBeLeaving whether the message that the letter was made of may be about to leave the target's
     *     backlog, so that it must not count as being there
     */
    public void consider(LogEntry entry, boolean isInFlight, boolean originalMayBeLeaving) {
        PubsubMessage letter = entry.message().decode();
        if (!DeadLetterRules.returnsTo(target, holder, letter) || !filter.matches(letter.getAttributesMap())) {
            return;
        }
        if (isInFlight) {
            inFlight++;
            return;
        }
        letters.add(DeliveryId.ofMessage(entry.offset()));
        PubsubMessage original = DeadLetterRules.original(target, letter);
        if (!dryRun && (targetBacklog.add(original) || originalMayBeLeaving)) {
            originals.add(original);
        }
    }

    /** Stores the batch, whose letters all come from one partition, and begins the next. */
    public void endBatch(BatchStore store) {
        if (!dryRun && !letters.isEmpty()) {
            store.store(
                    originals,
                    PartitionCommand.of(PartitionCommand.Kind.REMOVE, letters),
                    PartitionCommand.of(PartitionCommand.Kind.COUNT_REDRIVEN, letters.size()));
        }
        returned += letters.size();
        originals = new ArrayList<>();
        letters = new ArrayList<>();
    }

    /** The counts of the batches that have ended. */
    public Redrive.Result result() {
        return new Redrive.Result(holder.getName(), returned, inFlight);
    }

    /** The failure of a redrive that cannot go on, for a reason that follows the word "because". */
    public BrokerException aborted(String reason) {
        return new BrokerException(
                Code.ABORTED, "The redrive stopped after " + returned + " message(s), because " + reason + ".");
    }
}

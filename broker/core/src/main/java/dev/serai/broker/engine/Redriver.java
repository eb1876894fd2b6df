package dev.serai.broker.engine;

import static dev.serai.broker.subscription.OffsetSet.NONE;

import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.admin.Redrive;
import dev.serai.broker.filter.Filter;
import dev.serai.broker.log.Chunk;
import dev.serai.broker.rules.DeadLetterRules;
import java.util.List;

/** One redrive, in steps of bounded size. A step is part of one round, and so of one atomic write. */
final class Redriver {

    private static final int MESSAGES_PER_STEP = 4096;
    private static final long BYTES_PER_STEP = 8 << 20;

    private final LiveSubscription target;
    private final LiveSubscription holder;
    private final Filter filter;
    private final boolean dryRun;
    private final long end;
    private long position;
    private long returned;
    private long inFlight;

    Redriver(Catalog catalog, Redrive request, Filter filter) {
        target = catalog.subscription(request.subscription());
        LiveTopic topic = catalog.findTopic(DeadLetterRules.topicOf(target.settings()));
        List<Subscription> candidates = topic == null
                ? List.of()
                : topic.subscriptions().stream().map(LiveSubscription::settings).toList();
        holder = catalog.subscription(DeadLetterRules.holder(target.settings(), request.from(), candidates));
        this.filter = filter;
        dryRun = request.dryRun();
        end = holder.topic().log().end();
        checkBothLive(catalog);
    }

    boolean isDone() {
        return position >= end;
    }

    Redrive.Result result() {
        return new Redrive.Result(holder.settings().getName(), returned, inFlight);
    }

    Redriver step(Catalog catalog) {
        checkBothLive(catalog);
        long bytes = 0;
        long lastChunk = NONE;
        for (int read = 0; read < MESSAGES_PER_STEP && bytes < BYTES_PER_STEP; read++) {
            long offset = holder.backlog().next(position);
            if (offset == NONE || offset >= end) {
                position = end;
                break;
            }
            Chunk chunk = holder.topic().log().chunkAt(offset);
            bytes += chunk.header().first() == lastChunk ? 0 : chunk.header().bytes();
            lastChunk = chunk.header().first();
            consider(chunk, offset);
            position = offset + 1;
        }
        return this;
    }

    private void consider(Chunk chunk, long offset) {
        PubsubMessage letter = chunk.copyOf(offset).decode();
        if (!DeadLetterRules.returnsTo(target.settings(), holder.settings(), letter)
                || !filter.matches(letter.getAttributesMap())) {
            return;
        }
        if (holder.isInFlight(offset)) {
            inFlight++;
            return;
        }
        returned++;
        if (!dryRun) {
            target.topic().appendFor(target, DeadLetterRules.original(target.settings(), letter));
            target.records().redriven++;
            target.touch();
            holder.drop(chunk, offset);
        }
    }

    private void checkBothLive(Catalog catalog) {
        for (LiveSubscription subscription : List.of(target, holder)) {
            if (!subscription.equals(catalog.subscriptionById(subscription.id()))) {
                throw new BrokerException(
                        Code.ABORTED,
                        "The redrive stopped after " + returned + " message(s), because "
                                + subscription.settings().getName() + " was deleted or the store was reopened.");
            }
            subscription.checkAttached();
        }
    }
}

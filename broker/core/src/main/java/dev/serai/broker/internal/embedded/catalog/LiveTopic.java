package dev.serai.broker.internal.embedded.catalog;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;

import com.google.common.collect.Lists;
import com.google.common.hash.HashCode;
import com.google.common.primitives.Longs;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.util.Durations;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Topic;
import dev.serai.broker.PublishAttributes;
import dev.serai.broker.admin.TopicStatus;
import dev.serai.broker.internal.deduplication.DeduplicationKey;
import dev.serai.broker.internal.delivery.state.Backlog;
import dev.serai.broker.internal.embedded.log.ChunkHeader;
import dev.serai.broker.internal.embedded.log.Recipients;
import dev.serai.broker.internal.embedded.log.ScheduledMessages;
import dev.serai.broker.internal.embedded.log.TopicLog;
import dev.serai.broker.internal.message.MessageIds;
import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.rules.PublishOptions;
import dev.serai.broker.internal.schema.TopicSchema;
import dev.serai.broker.internal.text.LogThrottle;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A topic in the running engine: its log, and the fan-out to its subscriptions. */
public final class LiveTopic {

    private static final Logger LOG = LoggerFactory.getLogger(LiveTopic.class);

    private final TopicLog log;
    private final Round round;
    private final List<LiveSubscription> subscriptions = new ArrayList<>();
    private final List<LiveSubscription> filtered = new ArrayList<>();
    private final List<LiveSnapshot> snapshots = new ArrayList<>();

    /** Detached subscriptions get nothing, but still show the topic's name. */
    private final List<LiveSubscription> detached = new ArrayList<>();

    private final Trimmer trimmer;
    private final TopicSchedule schedule;
    private final ProcessedKeyRecords deduplicationIds;
    private final Consumer<LiveTopic> onGone;
    private final LogThrottle unreceivedWarning = new LogThrottle(Duration.ofMinutes(10));
    private volatile Topic settings;
    private volatile TopicSchema schema;
    private long backlogsEnd;

    /** It is passed to {@code onGone} once it is deleted, unused and empty. */
    LiveTopic(
            Topic settings,
            TopicSchema schema,
            TopicLog log,
            ScheduledMessages scheduled,
            ProcessedKeyRecords deduplicationIds,
            Round round,
            Consumer<LiveTopic> onGone) {
        this.deduplicationIds = deduplicationIds;
        this.onGone = onGone;
        this.schema = schema;
        this.settings = settings;
        this.log = log;
        this.round = round;
        trimmer = new Trimmer(this, log);
        schedule = new TopicSchedule(this, scheduled, deduplicationIds, round);
        backlogsEnd = log.end();
        sweepFrom(0);
    }

    public Topic settings() {
        return settings;
    }

    void setSettings(Topic settings) {
        this.settings = settings;
        sweepRetained();
    }

    /** Safe from any thread. */
    public TopicSchema schema() {
        return schema;
    }

    void setSchema(TopicSchema schema) {
        this.schema = schema;
    }

    /** A deleted topic's log lives on for as long as it is {@linkplain #isUsed used}, and then until it is swept. */
    public boolean isDeleted() {
        return settings.getName().equals(Names.DELETED_TOPIC);
    }

    /** The number under which the topic and its log are stored. */
    long id() {
        return log.id();
    }

    /** The size of the messages that are still stored, the scheduled ones included. */
    public long storedBytes() {
        return log.storedBytes() + schedule.messages().bytes();
    }

    public TopicSchedule schedule() {
        return schedule;
    }

    TopicLog log() {
        return log;
    }

    /** The number of attached subscriptions. */
    public int subscriptionCount() {
        return subscriptions.size();
    }

    /** The attached subscriptions. */
    public List<LiveSubscription> subscriptions() {
        return subscriptions;
    }

    public List<LiveSnapshot> snapshots() {
        return snapshots;
    }

    private boolean isUsed() {
        return !subscriptions.isEmpty() || !snapshots.isEmpty() || !detached.isEmpty();
    }

    /** Whether a message that is published now would be kept, by a subscription, a snapshot or retention. */
    public boolean keepsMessages() {
        return !subscriptions.isEmpty() || keepsEverything();
    }

    /** Whether it stores even what no subscription receives. */
    private boolean keepsEverything() {
        return settings.hasMessageRetentionDuration() || !snapshots.isEmpty();
    }

    /** Whether it retains acked messages for a time, so that a chunk can become unneeded without an ack. */
    boolean hasRetention() {
        return settings.hasMessageRetentionDuration()
                || subscriptions.stream()
                        .anyMatch(subscription -> subscription.settings().getRetainAckedMessages());
    }

    /** What was published after the returned time is within the topic's own retention. */
    public long retainsAfterMillis(long wallMillis) {
        return settings.hasMessageRetentionDuration()
                ? wallMillis - Durations.toMillis(settings.getMessageRetentionDuration())
                : Long.MAX_VALUE;
    }

    /** Whether the topic or a subscription keeps the whole chunk, though acked, for a seek. */
    boolean retains(ChunkHeader chunk) {
        return chunk.publishMillis() > retainsAfterMillis(round.trustedWall())
                || subscriptions.stream()
                        .anyMatch(subscription -> subscription.retainsAcked(chunk, round.trustedWall()));
    }

    /** Whether a backlog has any message of a chunk. */
    boolean needs(ChunkHeader chunk) {
        return backlogs().anyMatch(backlog -> backlog.needsAny(chunk.first(), chunk.last()));
    }

    /** The messages of a chunk that a backlog has, as their offsets less the chunk's first. */
    BitSet neededIn(ChunkHeader chunk) {
        BitSet needed = new BitSet();
        backlogs().forEach(backlog -> {
            long unread = Math.min(Math.max(backlog.cursor(), chunk.first()), chunk.last() + 1);
            needed.set((int) (unread - chunk.first()), (int) (chunk.last() + 1 - chunk.first()));
            for (long gap = backlog.next(chunk.first()); gap != NONE && gap < unread; gap = backlog.next(gap + 1)) {
                needed.set((int) (gap - chunk.first()));
            }
        });
        return needed;
    }

    /** Whether every later chunk is sure to be needed or retained, in whole. */
    boolean needsAllAfter(ChunkHeader chunk) {
        return retains(chunk) || backlogs().anyMatch(backlog -> backlog.cursor() <= chunk.last());
    }

    private Stream<Backlog> backlogs() {
        return Stream.concat(
                subscriptions.stream().map(LiveSubscription::backlog),
                snapshots.stream().map(LiveSnapshot::backlog));
    }

    long largestBacklogBytes() {
        return subscriptions.stream()
                .mapToLong(LiveSubscription::backlogBytes)
                .max()
                .orElse(0);
    }

    public TopicStatus status() {
        return new TopicStatus(
                subscriptions.size(),
                log.end(),
                log.unreceived(),
                storedBytes(),
                schedule.messages().count(),
                log.duplicates());
    }

    void attach(LiveSnapshot snapshot) {
        snapshots.add(snapshot);
    }

    void detach(LiveSnapshot snapshot) {
        snapshots.remove(snapshot);
        sweepAfterLosing(snapshot.backlog());
    }

    void attach(LiveSubscription subscription) {
        if (subscription.settings().getDetached()) {
            detached.add(subscription);
            return;
        }
        subscriptions.add(subscription);
        if (!subscription.filter().passesEverything()) {
            filtered.add(subscription);
        }
    }

    void detach(LiveSubscription subscription) {
        subscriptions.remove(subscription);
        filtered.remove(subscription);
        detached.remove(subscription);
        sweepAfterLosing(subscription.backlog());
        if (subscription.settings().getRetainAckedMessages()) {
            sweepRetained();
        }
    }

    boolean wouldReceive(PubsubMessage message) {
        return subscriptions.stream()
                .anyMatch(subscription -> subscription.filter().matches(message.getAttributesMap()));
    }

    /**
     * Stores checked messages as part of this round, and returns their ids.
     *
     * @param options those of each message, or none if no message has any
     */
    public List<String> publish(List<PubsubMessage> messages, List<PublishOptions> options) {
        if (options.isEmpty()) {
            long first = log.end();
            for (PubsubMessage message : messages) {
                append(message, Recipients.ALL);
            }
            return new MessageIds(log.id(), first, messages.size());
        }
        long[] offsets = new long[messages.size()];
        for (int i = 0; i < offsets.length; i++) {
            offsets[i] = publishOnce(messages.get(i), options.get(i));
        }
        return Lists.transform(Longs.asList(offsets), offset -> MessageIds.of(log.id(), offset));
    }

    /** Returns the offset in the id of the message or, if it is a duplicate, of the first one. */
    private long publishOnce(PubsubMessage message, PublishOptions options) {
        if (options.deduplicationId() == null) {
            return publishAt(message, null, options.deliverAtMillis());
        }
        DeduplicationKey key = DeduplicationKey.of(options.deduplicationId(), PublishAttributes.DEDUPLICATION_WINDOW);
        OptionalLong first = deduplicationIds.find(log.id(), key);
        if (first.isPresent()) {
            // The first is in this round's write, or in one that was synced.
            log.countDuplicate();
            round.changed(this);
            return first.getAsLong();
        }
        long offset = publishAt(message, key.digest(), options.deliverAtMillis());
        deduplicationIds.put(log.id(), key, offset);
        return offset;
    }

    private long publishAt(PubsubMessage message, @Nullable HashCode deduplicationId, long dueMillis) {
        if (schedule.delays(dueMillis)) {
            return MessageIds.offsetOfScheduled(schedule.add(message, deduplicationId, dueMillis));
        }
        append(message, Recipients.ALL);
        return log.end() - 1;
    }

    /** Appends a message that was scheduled under this number, and is now due. */
    void appendScheduled(PubsubMessage message, long number) {
        if (append(message, Recipients.ALL)) {
            log.markScheduled(number);
        }
    }

    /**
     * Returns whether the message is stored. Subscriptions with no filter are not touched: the log's end moving is all
     * that they need.
     */
    @CanIgnoreReturnValue
    boolean append(PubsubMessage message, Recipients recipients) {
        int receivers = subscriptions.size();
        for (LiveSubscription subscription : filtered) {
            if (!subscription.filter().matches(message.getAttributesMap())) {
                subscription.skip(log.end(), message.getSerializedSize());
                receivers--;
            }
        }
        boolean kept = receivers > 0 || keepsEverything();
        if (kept) {
            log.append(message, recipients, round.wall());
        } else {
            log.appendUnreceived(message);
            warnUnreceived();
        }
        round.changed(this);
        round.sync();
        return kept;
    }

    /** Appends a message that one subscription receives, and that the topic's other subscriptions skip. */
    void appendFor(LiveSubscription receiver, PubsubMessage message) {
        for (LiveSubscription subscription : subscriptions) {
            if (!subscription.equals(receiver)) {
                subscription.skip(log.end(), message.getSerializedSize());
            }
        }
        log.append(message, new Recipients(false, receiver.id()), round.wall());
        round.changed(this);
        round.sync();
    }

    /** A subscription is done with this offset. */
    void released(long offset) {
        trimmer.released(offset);
        round.changed(this);
    }

    /** Adds what this round has appended to the backlogs of the subscriptions. */
    void extendBacklogs() {
        if (backlogsEnd < log.end()) {
            backlogsEnd = log.end();
            subscriptions.forEach(LiveSubscription::logGrew);
        }
    }

    void drainChanges() {
        trimmer.trimReleased(round.changes());
        log.drainChanges(round.changes());
        schedule.drainChanges();
        if (isDeleted() && !isUsed() && log.storedBytes() == 0) {
            onGone.accept(this);
            return;
        }
        round.afterWrite(() -> {
            if (trimmer.roundWritten()) {
                round.trimLater(this);
            }
        });
    }

    /** Its turn has come to sweep or thin its log. */
    void trimSome() {
        trimmer.step(round.quota(), round.changes());
        round.changed(this);
    }

    /** Looks for the chunks that only this backlog needed, now that no subscription or snapshot has it. */
    void sweepAfterLosing(Backlog backlog) {
        long oldest = backlog.next(0);
        sweepFrom(oldest == NONE ? backlog.cursor() : oldest);
    }

    /** Looks for the chunks whose retention has ended, or has been shortened. */
    void sweepRetained() {
        trimmer.sweepRetained();
        round.changed(this);
    }

    private void sweepFrom(long offset) {
        trimmer.sweepFrom(offset);
        round.changed(this);
    }

    /** See {@link Trimmer#startThinning}. */
    void startThinning() {
        if (trimmer.startThinning()) {
            round.trimLater(this);
        }
    }

    private void warnUnreceived() {
        if (unreceivedWarning.allows(round.now())) {
            LOG.warn(
                    "A message published to {} was dropped, because {} ({} so far).",
                    settings.getName(),
                    subscriptions.isEmpty() ? "the topic has no subscription" : "no subscription's filter matches it",
                    log.unreceived());
        }
    }
}

package dev.serai.broker.internal.embedded;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;
import static java.util.Comparator.comparingLong;

import dev.serai.broker.BrokerException;
import dev.serai.broker.admin.BrokerHealth;
import dev.serai.broker.internal.admin.Symptoms;
import dev.serai.broker.internal.admin.Symptoms.Pin;
import dev.serai.broker.internal.delivery.prefetch.Started;
import dev.serai.broker.internal.delivery.state.FailureSummary;
import dev.serai.broker.internal.embedded.log.TopicLog;
import dev.serai.broker.internal.message.MessageIds;
import dev.serai.broker.internal.rules.DeadLetterRules;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gathers the {@link Symptoms} of any number of subscriptions at one moment, between rounds. */
final class Examination {

    private final Catalog catalog;
    private final Round round;

    /** On a full disk, what matters to every subscription is the largest topic, not its own. */
    private final Optional<LiveTopic> culprit;

    private final Map<LiveTopic, Optional<LiveSubscription>> furthestBehind = new HashMap<>();
    private final Map<LiveTopic, Optional<Pin>> pins = new HashMap<>();

    Examination(Engine engine) {
        catalog = engine.catalog();
        round = engine.round();
        culprit = engine.health().state() == BrokerHealth.State.UP
                ? Optional.empty()
                : catalog.storedTopics().stream()
                        .max(comparingLong(topic -> topic.log().storedBytes()));
    }

    Symptoms of(LiveSubscription subscription) {
        FailureSummary troubles = subscription.state().troubles();
        long published = subscription.topic().log().end() - subscription.firstOffset();
        boolean matchedNothing = !subscription.filter().passesEverything()
                && subscription.records().skipped == published
                && subscription.backlog().size() == 0;
        return new Symptoms(
                subscription.settings(),
                subscription.status(),
                subscription.tally().activity(),
                subscription.untilExpiry(),
                subscription.damage(),
                consumers(subscription),
                backoff(subscription, troubles),
                blockedKey(subscription, troubles),
                troubles.suspect() == NONE ? null : failing(subscription, troubles.suspect()),
                matchedNothing ? published : 0,
                deadLetters(subscription),
                pins.computeIfAbsent(culprit.orElse(subscription.topic()), this::pin)
                        .orElse(null));
    }

    private Symptoms.Consumers consumers(LiveSubscription subscription) {
        LocalLeases local = subscription.local();
        boolean localsTake = local.prefetch().isTaking();
        boolean anyTakes = localsTake || !subscription.streams().isEmpty();
        boolean anyHasRoom = (localsTake && local.hasRoom())
                || subscription.streams().stream().anyMatch(stream -> stream.room() > 0);
        Symptoms.Running longest = Stream.concat(
                        local.started(), subscription.pulled().started())
                .min(comparingLong(Started::atMillis).thenComparingLong(Started::offset))
                .map(started -> new Symptoms.Running(
                        idOf(subscription, started.offset()),
                        Duration.ofMillis(Math.max(0, round.now() - started.atMillis()))))
                .orElse(null);
        return new Symptoms.Consumers(
                !anyTakes && local.prefetch().subscriberCount() > 0,
                anyTakes && !anyHasRoom,
                subscription.tally().sinceLastAck(round.now()),
                subscription.tally().sinceLastExpiredDeadline(round.now()),
                longest);
    }

    private Symptoms.@Nullable Backoff backoff(LiveSubscription subscription, FailureSummary troubles) {
        FailureSummary.Backoff backoff = troubles.backoff();
        return backoff == null
                ? null
                : new Symptoms.Backoff(
                        backoff.messages(),
                        backoff.untilMillis() > round.now()
                                ? Instant.ofEpochMilli(round.wall() + backoff.untilMillis() - round.now())
                                : null,
                        failing(subscription, backoff.oldest()));
    }

    private static Symptoms.@Nullable BlockedKey blockedKey(LiveSubscription subscription, FailureSummary troubles) {
        FailureSummary.BlockedKeys blocked = troubles.blockedKeys();
        if (blocked == null) {
            return null;
        }
        TopicLog log = subscription.topic().log();
        String key;
        try {
            key = log.chunkAt(blocked.oldest())
                    .copyOf(blocked.oldest())
                    .decode()
                    .getOrderingKey();
        } catch (BrokerException unreadable) {
            // Its next dispatch reports the damage.
            return null;
        }
        return new Symptoms.BlockedKey(
                key, failing(subscription, blocked.oldest()), blocked.waiting(), blocked.keys() - 1);
    }

    private Symptoms.@Nullable DeadLetters deadLetters(LiveSubscription subscription) {
        long away = subscription.records().deadLettered - subscription.records().redriven;
        LiveTopic topic = away <= 0 ? null : catalog.findTopic(DeadLetterRules.topicOf(subscription.settings()));
        return Optional.ofNullable(topic)
                .flatMap(this::furthestBehind)
                .map(holder -> Symptoms.DeadLetters.of(
                        away,
                        holder.settings().getName(),
                        holder.backlog().size(),
                        holder.topic().subscriptionCount()))
                .orElse(null);
    }

    private Optional<LiveSubscription> furthestBehind(LiveTopic topic) {
        return furthestBehind.computeIfAbsent(topic, unused -> topic.subscriptions().stream()
                .filter(subscription -> subscription.backlog().size() > 0)
                .max(comparingLong(LiveSubscription::backlogBytes)));
    }

    /** A backlog is named if it explains half of what is stored, or if nothing else explains any. */
    private Optional<Pin> pin(LiveTopic topic) {
        String name = topic.settings().getName();
        long stored = topic.log().storedBytes();
        Optional<LiveSubscription> behind = furthestBehind(topic);
        Optional<Pin> backlog = behind.map(holder ->
                new Pin(name, stored, Pin.Kind.BACKLOG, holder.settings().getName()));
        if (behind.filter(holder -> holder.backlogBytes() >= stored / 2).isPresent()) {
            return backlog;
        }
        if (topic.settings().hasMessageRetentionDuration()) {
            return Optional.of(new Pin(name, stored, Pin.Kind.TOPIC_RETENTION, name));
        }
        return topic.snapshots().stream()
                .min(comparingLong(snapshot -> snapshot.backlog().cursor()))
                .map(snapshot -> new Pin(
                        name, stored, Pin.Kind.SNAPSHOT, snapshot.settings().getName()))
                .or(() -> topic.subscriptions().stream()
                        .map(LiveSubscription::settings)
                        .filter(settings -> settings.getRetainAckedMessages())
                        .findFirst()
                        .map(settings -> new Pin(name, stored, Pin.Kind.RETAINED_ACKS, settings.getName())))
                .or(() -> backlog);
    }

    private static Symptoms.Failing failing(LiveSubscription subscription, long offset) {
        SubscriptionRecords records = subscription.records();
        return new Symptoms.Failing(idOf(subscription, offset), records.failures(offset), records.lastError(offset));
    }

    private static String idOf(LiveSubscription subscription, long offset) {
        return MessageIds.of(subscription.topic().log().id(), offset);
    }
}

package dev.serai.routes.migrate;

import static dev.serai.broker.BrokerException.await;

import com.google.common.collect.Lists;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.text.Amounts;
import dev.serai.broker.internal.text.Suggestions;
import dev.serai.routes.bridge.Origin;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Hands a stopped group's place to a subscription. The acks are made in a {@link BacklogCopy}, whose backlog the
 * subscription takes only once every check has passed. So it changes all at once or not at all, and none of its
 * messages is ever delivered.
 */
final class Cutover {

    private final Leg leg;
    private final Site site;
    private final String groupName;
    private final @Nullable Path positions;

    Cutover(Leg leg, Site site, String groupName, @Nullable Path positions) {
        this.leg = leg;
        this.site = site;
        this.groupName = groupName;
        this.positions = positions;
    }

    /** The backlog comes from the holder, which is the subscription itself or an older one. */
    String run(String subscriptionName, String holderName, List<Leg> legs) throws IOException, InterruptedException {
        Folder folder = leg.folder(site);
        Fence fence = folder.fence();
        RecordLog.Group group = stoppedGroup(fence);
        requireCopied(fence, group);
        Subscription subscription = usersSubscription(subscriptionName, fence, "--subscription");
        site.requireIdle(subscriptionName);
        new GroupTopics(leg, legs).requireMatch(groupName, subscription);
        Subscription holder = subscription;
        if (!holderName.equals(subscriptionName)) {
            holder = usersSubscription(holderName, fence, "--backlog-of");
            requireNoOtherCutover(subscriptionName, legs);
        }
        try (Scratch scratch = Scratch.at(folder.resolve(BacklogCopy.temporaryId(subscriptionName)));
                BacklogCopy copy = new BacklogCopy(site, subscription, holderName)) {
            Unacked unacked = new Unacked(leg, site, subscription, scratch.table());
            long acked = copy.dropIf(message -> {
                boolean consumed = wasConsumed(message, group);
                if (!consumed) {
                    unacked.add(message);
                }
                return consumed;
            });
            unacked.finish();
            if (noteConsumedEchoes(fence, group, unacked)) {
                acked = copy.dropIf(message ->
                        wasConsumed(message, group) || (Origin.isNative(message) && unacked.hasConsumedEcho(message)));
            }
            long unfit = requireUnconsumed(
                    fence.spans().stream()
                            .filter(span -> leg.reaches(span, subscription, group.next()))
                            .toList(),
                    group,
                    holder,
                    unacked);
            if (!stoppedGroup(fence).equals(group)) {
                throw Refusal.of("The group '" + Text.line(groupName) + "' has moved meanwhile: stop it for good.");
            }
            folder.store(new Folder.Handover(groupName, subscriptionName, group.next()));
            copy.replaceOriginal();
            return leg.name() + ": The subscription '" + Names.id(subscriptionName) + "' now stands where the group '"
                    + Text.line(groupName) + "' stopped. Acked " + Amounts.count(acked, "message") + ", and left "
                    + Text.number(copy.kept()) + ".\n"
                    + (unfit == 0
                            ? ""
                            : "  It lacks " + Amounts.count(unfit, "record")
                                    + " that the group had not consumed and Pub/Sub cannot hold: see the quarantine.\n");
        }
    }

    /** An older backlog would bring back the records that the cut-over of another bridge has acked. */
    private void requireNoOtherCutover(String subscription, List<Leg> legs) throws IOException {
        for (Leg other : legs) {
            if (!other.equals(leg)
                    && other.folder(site).handovers().stream()
                            .anyMatch(done -> done.subscription().equals(subscription))) {
                throw Refusal.of(
                        "The subscription '" + Names.id(subscription) + "' was already cut over for the bridge '"
                                + other.name() + "', and an older backlog would undo that: leave out --backlog-of.");
            }
        }
    }

    private boolean wasConsumed(PubsubMessage message, RecordLog.Group group) {
        return leg.placeOf(message)
                .filter(place -> place.position().isBefore(next(group, place.part())))
                .isPresent();
    }

    /**
     * Notes the messages that were born in the topic, and that the group has consumed as records of a bridge out, and
     * tells whether there are any.
     */
    private boolean noteConsumedEchoes(Fence fence, RecordLog.Group group, Unacked unacked)
            throws InterruptedException {
        if (!unacked.hasOthers()) {
            return false;
        }
        LongAdder echoes = new LongAdder();
        for (Span span : fence.spans()) {
            leg.log()
                    .read(
                            span.between(span.from(), next(group, span.part())),
                            record -> echoes.add(unacked.noteIfConsumedEcho(record) ? 1 : 0));
        }
        unacked.finish();
        return echoes.sum() > 0;
    }

    private RecordLog.Group stoppedGroup(Fence fence) throws InterruptedException {
        if (leg.log().hasOffsets() == (positions != null)) {
            throw Refusal.of(
                    positions == null
                            ? "Kinesis does not know its consumers' positions: give them with --positions FILE."
                            : "Kafka knows its groups' positions: leave out --positions.");
        }
        if (positions != null) {
            return new RecordLog.Group(groupName, false, PositionsFile.read(positions, fence.spans(), leg.log()));
        }
        List<RecordLog.Group> groups = leg.log().groups();
        RecordLog.Group group = groups.stream()
                .filter(found -> found.name().equals(groupName))
                .findAny()
                .orElseThrow(() -> Refusal.of(Text.line("The group '" + groupName + "' has no offsets in the source of"
                        + " the bridge '" + leg.name() + "'."
                        + Suggestions.didYouMean(groupName, Lists.transform(groups, RecordLog.Group::name)))));
        if (group.running()) {
            throw Refusal.of("The group '" + Text.line(groupName) + "' is still running: stop its consumers first.");
        }
        return group;
    }

    /** A record that is copied only after the cut-over could not be acked, and would be processed again. */
    private void requireCopied(Fence fence, RecordLog.Group group) throws InterruptedException {
        Map<String, Position> ends = fence.spans().stream().collect(Collectors.toMap(Span::part, Span::to));
        boolean ahead = group.next().entrySet().stream()
                .anyMatch(
                        next -> ends.getOrDefault(next.getKey(), Position.ZERO).isBefore(next.getValue()));
        if (ahead && positions == null) {
            requirePossibleOffsets(group);
        }
        if (ahead || !fence.reached()) {
            throw Refusal.of("The copy has not caught up with the group '" + Text.line(groupName)
                    + "': run 'serai migrate run' again first.");
        }
    }

    /** No further copy would catch up with an offset that Kafka has never given out. */
    private void requirePossibleOffsets(RecordLog.Group group) throws InterruptedException {
        for (Span span : leg.log().extent()) {
            Optional<String> why = leg.log().whyImpossible(span, next(group, span.part()));
            if (why.isPresent()) {
                throw Refusal.of("The group '" + Text.line(groupName) + "' cannot be cut over. " + why.get()
                        + " Correct its offsets with kafka-consumer-groups.sh --reset-offsets.");
            }
        }
    }

    private Subscription usersSubscription(String name, Fence fence, String option) {
        Subscription subscription = await(site.broker().getSubscription(name));
        if (!subscription.getTopic().equals(fence.topic())
                || name.equals(Evidence.subscriptionOf(leg.name(), fence.topic()))) {
            throw Refusal.of("'" + Names.id(name) + "' is not one of your subscriptions to the topic '"
                    + Names.id(fence.topic()) + "': name one with " + option + ".");
        }
        return subscription;
    }

    /**
     * Checks that the subscription holds all that the group would have read next.
     *
     * @return how many of those records it lacks because Pub/Sub cannot hold them
     */
    private long requireUnconsumed(List<Span> spans, RecordLog.Group group, Subscription subscription, Unacked unacked)
            throws InterruptedException {
        List<String> skipped = new ArrayList<>();
        LongAdder unfit = new LongAdder();
        for (Span span : spans) {
            leg.log().read(span.between(next(group, span.part()), span.to()), record -> {
                Unacked.Standing standing = unacked.of(span, record);
                if (standing == Unacked.Standing.UNFIT) {
                    unfit.increment();
                } else if (standing == Unacked.Standing.ABSENT && skipped.isEmpty()) {
                    skipped.add(span.describe(record.position()));
                }
            });
            if (!skipped.isEmpty()) {
                throw Refusal.of("The subscription '" + Names.id(subscription.getName()) + "' does not hold "
                        + skipped.get(0) + ", which the group '" + Text.line(groupName) + "' has not consumed, so"
                        + " nothing was changed. It must exist from before the copy, and not have been read."
                        + unacked.caveat());
            }
        }
        return unfit.sum();
    }

    private static Position next(RecordLog.Group group, String part) {
        return group.next().getOrDefault(part, Position.ZERO);
    }
}

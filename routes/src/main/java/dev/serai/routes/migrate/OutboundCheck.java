package dev.serai.routes.migrate;

import com.google.common.hash.HashCode;
import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.BrokerException;
import dev.serai.broker.table.SortedTable;
import dev.serai.routes.bridge.Origin;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * Verifies a bridge out. Messages and records are matched by their digests. A record that was altered is known by its
 * mark, and without one shows as a message that is missing.
 */
final class OutboundCheck {

    /** Of messages that are identical, how many are held to be paired with records by their turns. */
    private static final int MAX_PAIRED = 10_000;

    /** A record of the target. Its group is empty if it has no key. */
    private record Arrival(long turn, ByteString group) {}

    private final Leg leg;
    private final Site site;
    private final Evidence evidence;
    private final SortedTable scratch;
    private final OrderCheck order;
    private final Findings findings;
    private final Absences absences;
    private boolean ordered;
    private boolean targetExpired;
    private boolean anyAltered;
    private long targetTurn;

    OutboundCheck(Leg leg, Site site, Evidence evidence, SortedTable scratch, Findings findings) {
        this.leg = leg;
        this.site = site;
        this.evidence = evidence;
        this.scratch = scratch;
        this.order = new OrderCheck(scratch);
        this.findings = findings;
        this.absences = new Absences(leg, site, scratch, findings);
    }

    Verification run(Fence fence) throws InterruptedException {
        ordered = site.find(leg.resource())
                .map(Subscription::getEnableMessageOrdering)
                .orElse(true);
        evidence.collect(
                site, Evidence.subscriptionOf(leg.name(), fence.topic()), message -> summarize(message, fence));
        readTarget(fence);
        noteAltered();
        Cursor<SortedTable.Entry> arrived =
                new Cursor<>(scratch.range(TableKeys.ARRIVED.start(), TableKeys.ARRIVED.end()));
        Cursor<Evidence.Item> owed = evidence.between(TableKeys.OUTGOING.start(), TableKeys.OUTGOING.end());
        // A copy that was cut short may not have got as far as to set its fence, so it owes everything.
        long until = fence.reached() ? fence.takenMillis() : Long.MAX_VALUE;
        while (owed.hasNext()) {
            compareTwins(owed, arrived, until);
        }
        order.report(findings);
        return findings.conclude(leg.name(), fence, List.of());
    }

    private List<Evidence.Summary> summarize(PubsubMessage message, Fence fence) {
        if (leg.log().gave(message)) {
            return List.of();
        }
        HashCode content = leg.contentOf(message, fence.topic());
        return List.of(new Evidence.Summary(TableKeys.OUTGOING.of(content), content));
    }

    private void readTarget(Fence fence) throws InterruptedException {
        List<Span> atStart = fence.spans().stream()
                .map(span -> span.between(span.to(), span.to()))
                .toList();
        Optional<Origin> origin = originOf(fence.topic());
        for (Span span : leg.log().extend(atStart)) {
            Span held = leg.log().read(span, record -> {
                byte[] group = record.orderGroup().map(HashCode::asBytes).orElse(new byte[0]);
                scratch.put(TableKeys.ARRIVED.of(record.content(), targetTurn++), ByteString.copyFrom(group));
                record.mark()
                        .filter(mark -> origin.isPresent() && origin.get().made(mark))
                        .map(mark -> ByteString.copyFromUtf8(mark.substring(mark.lastIndexOf('/') + 1)))
                        .ifPresent(id -> scratch.put(TableKeys.MARKED.of(record.content()), id));
            });
            targetExpired |= !held.equals(span) || span.note().equals(Span.GONE);
        }
        scratch.flush(false);
    }

    private Optional<Origin> originOf(String topic) {
        try {
            return Optional.of(Origin.of(site.broker(), topic));
        } catch (BrokerException e) {
            // On a remote broker, a copy that is still running holds the local state.
            return Optional.empty();
        }
    }

    /** Notes the messages that are named by a record which equals no message. */
    private void noteAltered() {
        Cursor<SortedTable.Entry> marked =
                new Cursor<>(scratch.range(TableKeys.MARKED.start(), TableKeys.MARKED.end()));
        Cursor<Evidence.Item> messages = evidence.between(TableKeys.OUTGOING.start(), TableKeys.OUTGOING.end());
        while (marked.hasNext()) {
            SortedTable.Entry record = marked.next();
            ByteString key = TableKeys.OUTGOING.start().concat(record.key().substring(1));
            while (messages.hasNext() && TableKeys.isBefore(messages.peek().key(), key)) {
                messages.next();
            }
            if (!messages.hasNext() || !messages.peek().key().equals(key)) {
                scratch.put(TableKeys.DIFFERING.of(record.value().toStringUtf8()), ByteString.EMPTY);
                anyAltered = true;
            }
        }
        scratch.flush(false);
    }

    /** Takes all the messages and records that have the next digest. */
    private void compareTwins(Cursor<Evidence.Item> owed, Cursor<SortedTable.Entry> arrived, long until) {
        HashCode digest = owed.peek().digest();
        ByteString prefix = TableKeys.ARRIVED.of(digest);
        while (arrived.hasNext() && TableKeys.isBefore(arrived.peek().key(), prefix)) {
            arrived.next();
        }
        List<Arrival> records = new ArrayList<>();
        long recordCount = 0;
        for (; arrived.hasNext() && arrived.peek().key().startsWith(prefix); recordCount++) {
            SortedTable.Entry entry = arrived.next();
            if (records.size() < MAX_PAIRED) {
                records.add(new Arrival(TableKeys.numberIn(entry.key().substring(prefix.size())), entry.value()));
            }
        }
        List<Evidence.Item> messages = new ArrayList<>();
        long owedCount = 0;
        long laterCount = 0;
        while (owed.hasNext() && owed.peek().digest().equals(digest)) {
            Evidence.Item message = owed.next();
            if (message.publishMillis() > until) {
                laterCount++;
                continue;
            }
            findings.checked();
            owedCount++;
            if (anyAltered
                    && scratch.get(TableKeys.DIFFERING.of(message.messageId())).isPresent()) {
                findings.add(Finding.Kind.ALTERED, nameOf(message), "A record with its mark differs from it.");
            } else if (owedCount > recordCount) {
                reportAbsent(message);
            } else if (messages.size() < MAX_PAIRED) {
                messages.add(message);
            }
        }
        if (!messages.isEmpty() && recordCount > owedCount + laterCount) {
            findings.add(
                    Finding.Kind.DUPLICATED,
                    nameOf(messages.get(0)),
                    "The target has it " + recordCount + " times, not " + (owedCount + laterCount) + ".");
        }
        // With twins, one too many or too few leaves it open which record is which message.
        if (ordered && (owedCount == 1 || (owedCount == recordCount && owedCount <= MAX_PAIRED))) {
            pair(messages, records);
        }
    }

    private void pair(List<Evidence.Item> messages, List<Arrival> records) {
        messages.sort(Comparator.comparingLong(Evidence.Item::turn));
        for (int index = 0; index < messages.size(); index++) {
            Evidence.Item message = messages.get(index);
            Arrival record = records.get(index);
            if (message.keyed() && !record.group().isEmpty()) {
                HashCode group = HashCode.fromBytes(record.group().toByteArray());
                order.add(group, message.turn(), record.turn(), nameOf(message));
            }
        }
    }

    private void reportAbsent(Evidence.Item message) {
        if (targetExpired) {
            findings.add(
                    Finding.Kind.UNVERIFIABLE, nameOf(message), "The target lacks it, but has let records expire.");
        } else {
            absences.report(
                    TableKeys.QUARANTINED.of(message.messageId()),
                    nameOf(message),
                    "No record in the target equals it.");
        }
    }

    private static String nameOf(Evidence.Item message) {
        return "message " + message.messageId();
    }
}

package dev.serai.routes.migrate;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterators;
import com.google.common.hash.HashCode;
import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.table.SortedTable;
import dev.serai.routes.bridge.Origin;
import dev.serai.routes.bridge.WayBack;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * Verifies a bridge out. Messages and records are matched by their digests. A record that equals no message is traced to
 * one by its mark or its receipt, or else as one of the {@link Strays}.
 */
final class OutboundCheck {

    /** Of messages that are identical, how many are held to be paired with records by their turns. */
    private static final int MAX_PAIRED = 10_000;

    private final Leg leg;
    private final Site site;
    private final Evidence evidence;
    private final SortedTable scratch;
    private final OrderCheck order;
    private final Findings findings;
    private final Absences absences;
    private final Strays strays;

    /** Null unless it is a way back, whose target is full of other producers' records. */
    private @Nullable Receipts receipts;

    private Optional<WayBack> wayBack = Optional.empty();
    private boolean ordered;
    private boolean targetExpired;
    private boolean anyLacking;
    private boolean anyAltered;
    private long targetTurn;
    private long until;

    OutboundCheck(Leg leg, Site site, Evidence evidence, SortedTable scratch, Findings findings) {
        this.leg = leg;
        this.site = site;
        this.evidence = evidence;
        this.scratch = scratch;
        this.order = new OrderCheck(scratch);
        this.findings = findings;
        this.absences = new Absences(leg, site, scratch, findings);
        this.strays = new Strays(scratch);
    }

    /** The reader is the bridge in of which this is the way back, if it is one. */
    Verification run(Fence fence, Optional<Leg> reader) throws IOException, InterruptedException {
        receipts = reader.map(in -> new Receipts(in, site)).orElse(null);
        wayBack = reader.map(in -> leg.asWayBack(site));
        ordered = site.find(leg.resource())
                .map(Subscription::getEnableMessageOrdering)
                .orElse(true);
        // A copy that was cut short may not have got as far as to set its fence, so it owes everything.
        until = fence.reached() ? fence.takenMillis() : Long.MAX_VALUE;
        // In this order, the evidence has the message of each record even while the bridge goes on.
        readTarget(fence);
        collect(fence);
        Cursor<SortedTable.Entry> arrived = entries(TableKeys.ARRIVED);
        for (Cursor<Evidence.Item> messages = messages(); messages.hasNext(); ) {
            compareTwins(messages, arrived);
        }
        passOver(arrived, TableKeys.ARRIVED.end());
        if (!strays.isEmpty() && (anyLacking || receipts == null)) {
            traceStrays();
        }
        reportFaults();
        order.report(findings);
        return findings.conclude(leg.name(), fence, List.of());
    }

    /** The evidence is all that tells what is owed, so a message that expired from it would never be missed. */
    private void collect(Fence fence) throws IOException, InterruptedException {
        Folder folder = leg.folder(site);
        long start = System.currentTimeMillis();
        evidence.collect(
                site, Evidence.subscriptionOf(leg.name(), fence.topic()), message -> summarize(message, fence));
        long readUntil = folder.evidenceReadUntil().orElse(start);
        if (System.currentTimeMillis() - readUntil < Evidence.KEPT.toMillis()) {
            folder.storeEvidenceReadUntil(start);
        } else {
            findings.add(
                    Finding.Kind.UNVERIFIABLE,
                    "messages after " + Instant.ofEpochMilli(readUntil),
                    "The evidence was not read for " + Evidence.KEPT.toDays() + " days, so some may have expired.");
        }
    }

    private List<Evidence.Summary> summarize(PubsubMessage message, Fence fence) {
        if (leg.log().gave(message)
                || wayBack.flatMap(back -> back.leavesOut(message)).isPresent()) {
            return List.of();
        }
        HashCode content = leg.contentOf(message, fence.topic());
        return List.of(
                new Evidence.Summary(TableKeys.OUTGOING.of(content), content, leg.likenessOf(message, fence.topic())));
    }

    private void readTarget(Fence fence) throws InterruptedException {
        List<Span> atStart = fence.spans().stream()
                .map(span -> span.between(span.to(), span.to()))
                .toList();
        Optional<Origin> origin = originOf(fence.topic());
        for (Span span : leg.log().extend(atStart)) {
            LongAdder found = new LongAdder();
            Span held = leg.log().read(span, record -> {
                found.increment();
                Optional<String> receipt = receipts == null ? Optional.of("") : receipts.idOn(record);
                if (receipt.isPresent()) {
                    String id = record.mark()
                            .filter(mark -> origin.isPresent() && origin.get().made(mark))
                            .map(mark -> mark.substring(mark.lastIndexOf('/') + 1))
                            .orElse(receipt.get());
                    Arrival arrival = new Arrival(
                            targetTurn++, span.describe(record.position()), id, record.orderGroup(), record.likeness());
                    scratch.put(TableKeys.ARRIVED.of(record.content(), arrival.turn()), arrival.encode());
                }
            });
            targetExpired |= !held.equals(span) || span.note().equals(Span.GONE);
            targetExpired |= leg.log().compacts() && found.sum() < span.width().longValue();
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

    /** Takes the records before a key, which equal no message. */
    private void passOver(Cursor<SortedTable.Entry> arrived, ByteString key) {
        while (arrived.hasNext() && TableKeys.isBefore(arrived.peek().key(), key)) {
            Arrival record = Arrival.decode(arrived.next().value());
            if (record.messageId().isEmpty()) {
                strays.add(record);
            } else {
                noteAltered(record.messageId(), record);
            }
        }
    }

    /** Takes all the messages and records that have the next digest. */
    private void compareTwins(Cursor<Evidence.Item> owed, Cursor<SortedTable.Entry> arrived) {
        HashCode digest = owed.peek().digest();
        ByteString prefix = TableKeys.ARRIVED.of(digest);
        passOver(arrived, prefix);
        List<Arrival> records = new ArrayList<>();
        long recordCount = 0;
        for (; arrived.hasNext() && arrived.peek().key().startsWith(prefix); recordCount++) {
            SortedTable.Entry entry = arrived.next();
            if (records.size() < MAX_PAIRED) {
                records.add(Arrival.decode(entry.value()));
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
            if (++owedCount > recordCount) {
                anyLacking = true;
                scratch.put(TableKeys.LACKING.of(message.messageId()), TableKeys.number(message.publishMillis()));
            } else if (messages.size() < MAX_PAIRED) {
                messages.add(message);
            }
        }
        if (!messages.isEmpty() && recordCount > owedCount + laterCount) {
            findings.add(
                    Finding.Kind.DUPLICATED,
                    nameOf(messages.get(0).messageId()),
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
            if (message.keyed()) {
                record.orderGroup()
                        .ifPresent(
                                group -> order.add(group, message.turn(), record.turn(), nameOf(message.messageId())));
            }
        }
    }

    private void traceStrays() {
        strays.index();
        for (Cursor<Evidence.Item> messages = messages(); messages.hasNext(); ) {
            Evidence.Item message = messages.next();
            if (strays.resemble(message)) {
                strays.addKin(message, arrivalOf(message));
            }
        }
        strays.matchLacking(this::noteAltered);
        if (receipts == null) {
            strays.forEachExtra((record, ids) -> {
                if (ids.size() == 1) {
                    noteAltered(ids.iterator().next(), record);
                } else {
                    findings.add(
                            Finding.Kind.ALTERED,
                            record.name(),
                            "It equals no message, and differs from several in one field only. It is an altered copy,"
                                    + " unless another producer writes with the same keys or data.");
                }
            });
        }
    }

    private long arrivalOf(Evidence.Item message) {
        if (scratch.get(TableKeys.LACKING.of(message.messageId())).isPresent()) {
            return Strays.LACKING;
        }
        List<SortedTable.Entry> records = ImmutableList.copyOf(Iterators.limit(
                scratch.range(
                        TableKeys.ARRIVED.of(message.digest(), 0),
                        TableKeys.ARRIVED.of(message.digest(), Long.MAX_VALUE)),
                2));
        return ordered && message.keyed() && records.size() == 1
                ? Arrival.decode(records.get(0).value()).turn()
                : Strays.UNORDERED;
    }

    private void noteAltered(String messageId, Arrival record) {
        anyAltered = true;
        scratch.put(TableKeys.DIFFERING.of(messageId), ByteString.copyFromUtf8(record.name()));
    }

    private void reportFaults() {
        scratch.flush(false);
        // A mark may name a message that another bridge of the topic sent, and that this one does not owe.
        for (Cursor<Evidence.Item> messages = messages(); anyAltered && messages.hasNext(); ) {
            String id = messages.next().messageId();
            scratch.get(TableKeys.DIFFERING.of(id))
                    .ifPresent(record -> findings.add(
                            Finding.Kind.ALTERED,
                            nameOf(id),
                            "The record " + record.toStringUtf8() + " differs from it."));
        }
        for (Cursor<SortedTable.Entry> lacking = entries(TableKeys.LACKING); lacking.hasNext(); ) {
            SortedTable.Entry message = lacking.next();
            String id = message.key().substring(1).toStringUtf8();
            if (scratch.get(TableKeys.DIFFERING.of(id)).isEmpty()) {
                reportAbsent(id, TableKeys.numberIn(message.value()));
            }
        }
    }

    private void reportAbsent(String id, long publishMillis) {
        long ageMillis = System.currentTimeMillis() - publishMillis;
        if (receipts != null && !receipts.areReadable()) {
            findings.add(Finding.Kind.UNVERIFIABLE, nameOf(id), "Its record is not known." + Receipts.UNREADABLE);
        } else if (leg.log()
                .retention()
                .filter(kept -> kept.toMillis() < ageMillis)
                .isPresent()) {
            findings.add(
                    Finding.Kind.UNVERIFIABLE, nameOf(id), "The target lacks it, but keeps no record for that long.");
        } else if (targetExpired) {
            findings.add(
                    Finding.Kind.UNVERIFIABLE,
                    nameOf(id),
                    "The target lacks it, but has expired or compacted records.");
        } else {
            absences.report(TableKeys.QUARANTINED.of(id), nameOf(id), "No record in the target equals it.");
        }
    }

    private Cursor<Evidence.Item> messages() {
        return evidence.between(TableKeys.OUTGOING.start(), TableKeys.OUTGOING.end());
    }

    private Cursor<SortedTable.Entry> entries(TableKeys kind) {
        return new Cursor<>(scratch.range(kind.start(), kind.end()));
    }

    private static String nameOf(String messageId) {
        return "message " + messageId;
    }
}

package dev.serai.routes.migrate;

import com.google.common.hash.HashCode;
import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.internal.table.SortedTable;
import dev.serai.broker.internal.text.Amounts;
import dev.serai.routes.bridge.WayBack;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** Verifies a bridge in, by walking each span of the source beside the evidence, which is sorted by position. */
final class InboundCheck {

    /** Attributes that the bridges and Google's clients add, and that are no part of the record. */
    private static final Pattern ADDED = Pattern.compile("serai\\.|googclient_");

    private final Leg leg;
    private final Site site;
    private final Evidence evidence;
    private final OrderCheck order;
    private final Findings findings;
    private final Absences absences;
    private final Receipts receipts;
    private List<WayBack> waysBack = List.of();
    private long sourceTurn;

    InboundCheck(Leg leg, Site site, Evidence evidence, SortedTable scratch, Findings findings) {
        this.leg = leg;
        this.site = site;
        this.evidence = evidence;
        this.order = new OrderCheck(scratch);
        this.findings = findings;
        this.absences = new Absences(leg, site, scratch, findings);
        this.receipts = new Receipts(leg, site);
    }

    Verification run(Fence fence, List<Leg> legsBack) throws InterruptedException {
        waysBack = legsBack.stream().map(back -> back.asWayBack(site)).toList();
        evidence.collect(
                site, Evidence.subscriptionOf(leg.name(), fence.topic()), message -> summarize(message, fence.topic()));
        for (Span span : fence.spans()) {
            if (!span.isEmpty()) {
                check(span);
            }
        }
        order.report(findings);
        if (!findings.has(Finding.Kind.UNVERIFIABLE)) {
            // A shard can open, and lose records, between one fence and the next. Only the copier learns of that.
            fence.gaps().forEach(gap -> findings.add(Finding.Kind.UNVERIFIABLE, "a gap", gap));
        }
        return findings.conclude(leg.name(), fence, fence.spans());
    }

    private List<Evidence.Summary> summarize(PubsubMessage message, String topic) {
        HashCode content = leg.contentOf(message, topic);
        List<Evidence.Summary> summaries = new ArrayList<>();
        leg.placeOf(message)
                .ifPresent(place ->
                        summaries.add(new Evidence.Summary(TableKeys.EVIDENCE.of(place), digest(content, message))));
        if (!leg.log().gave(message) || waysBack.stream().anyMatch(back -> back.sendsByFilter(message))) {
            summaries.add(new Evidence.Summary(TableKeys.OUTGOING.of(content), content));
        }
        return summaries;
    }

    private void check(Span span) throws InterruptedException {
        Cursor<Evidence.Item> items = evidence.between(key(span, span.from()), key(span, span.to()));
        Span held = leg.log().read(span, record -> {
            ByteString key = key(span, record.position());
            passOver(items, span, key);
            compare(span, record, items, key);
        });
        passOver(items, span, key(span, span.to()));
        reportExpired(span.between(span.from(), held.from()));
        reportExpired(span.between(held.to(), span.to()));
    }

    private void compare(Span span, LogRecord record, Cursor<Evidence.Item> items, ByteString key) {
        findings.checked();
        String name = span.describe(record.position());
        PubsubMessage message = record.message();
        HashCode expected = digest(record.content(), message);
        long copies = 0;
        long firstTurn = Long.MAX_VALUE;
        String altered = null;
        while (items.hasNext() && items.peek().key().equals(key)) {
            Evidence.Item copy = items.next();
            copies++;
            firstTurn = Math.min(firstTurn, copy.turn());
            if (!copy.digest().equals(expected)) {
                altered = copy.messageId();
            }
        }
        if (copies == 0) {
            reportUnlessEcho(span, record, name);
        } else if (altered != null) {
            // Its ordering key may be what differs, so its turn says nothing.
            findings.add(
                    Finding.Kind.ALTERED,
                    name,
                    "The message " + altered + " differs from the record."
                            + Sample.withheld(message).map(why -> " " + why).orElse(""));
        } else {
            if (copies > 1) {
                findings.add(Finding.Kind.DUPLICATED, name, "It arrived " + copies + " times.");
            }
            long arrivalTurn = firstTurn;
            record.orderGroup().ifPresent(group -> order.add(group, sourceTurn++, arrivalTurn, name));
        }
    }

    /** What the way back wrote to the source is in the topic already, as the message that it was made from. */
    private void reportUnlessEcho(Span span, LogRecord record, String name) {
        boolean equalsAMessage = !waysBack.isEmpty() && evidence.has(TableKeys.OUTGOING.of(record.content()));
        if (equalsAMessage && !receipts.areReadable()) {
            findings.add(
                    Finding.Kind.UNVERIFIABLE, name, "It did not arrive, but may be an echo." + Receipts.UNREADABLE);
        } else if (!equalsAMessage || receipts.idOn(record).isEmpty()) {
            absences.report(TableKeys.QUARANTINED.of(span.part(), record.position()), name, "It did not arrive.");
        }
    }

    /** Reports the evidence before a key, for which the source has given no record. */
    private void passOver(Cursor<Evidence.Item> items, Span span, ByteString key) {
        ByteString previous = ByteString.EMPTY;
        while (items.hasNext() && TableKeys.isBefore(items.peek().key(), key)) {
            ByteString passed = items.next().key();
            if (!passed.equals(previous)) {
                findings.add(
                        Finding.Kind.UNVERIFIABLE,
                        span.describe(TableKeys.positionIn(passed)),
                        "It arrived, but the source no longer has it to compare with.");
            }
            previous = passed;
        }
    }

    /** Those that arrived are named already, so this is for a stretch that may have held more. */
    private void reportExpired(Span gone) {
        if (gone.isEmpty()) {
            return;
        }
        long arrived = 0;
        BigInteger previous = null;
        Cursor<Evidence.Item> items = evidence.between(key(gone, gone.from()), key(gone, gone.to()));
        while (items.hasNext()) {
            BigInteger offset = TableKeys.positionIn(items.next().key()).offset();
            arrived += offset.equals(previous) ? 0 : 1;
            previous = offset;
        }
        if (!gone.width().equals(BigInteger.valueOf(arrived))) {
            findings.add(
                    Finding.Kind.UNVERIFIABLE,
                    gone.describe(gone.from()) + ".." + gone.to().offset().subtract(BigInteger.ONE),
                    "The source no longer has these positions. " + Amounts.count(arrived, "record")
                            + " arrived from them, and there may have been more.");
        }
    }

    private static ByteString key(Span span, Position position) {
        return TableKeys.EVIDENCE.of(span.part(), position);
    }

    /** The content shows that the record can be rebuilt, and the rest that subscribers see what they should. */
    private static HashCode digest(HashCode content, PubsubMessage message) {
        Digest digest = new Digest().add(content.asBytes()).add(message.getOrderingKey());
        new TreeMap<>(message.getAttributesMap()).forEach((name, value) -> {
            if (!ADDED.matcher(name).lookingAt()) {
                digest.add(name).add(value);
            }
        });
        return digest.finish();
    }
}

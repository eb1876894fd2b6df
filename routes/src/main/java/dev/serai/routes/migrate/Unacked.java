package dev.serai.routes.migrate;

import com.google.common.collect.Iterators;
import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.internal.filter.Filter;
import dev.serai.broker.internal.table.SortedTable;
import java.util.Collections;
import java.util.Iterator;
import java.util.Optional;
import java.util.function.Consumer;

/** Which records of a source a subscription has yet to process, kept on disk. */
final class Unacked {

    /** How a subscription stands to a record. */
    enum Standing {
        /** It holds the record's message, or the message that a bridge out made the record from. */
        HELD,
        /** Its filter leaves the record out. */
        UNWANTED,
        /** Pub/Sub cannot hold the record, or the bridge has quarantined it. */
        UNFIT,
        /** It has acked the message, or never had it. */
        ABSENT
    }

    private final Leg leg;
    private final String topic;
    private final Filter filter;
    private final SortedTable table;
    private final String caveat;
    private final Receipts receipts;
    private boolean hasOthers;
    private long echoes;

    Unacked(Leg leg, Site site, Subscription subscription, SortedTable table) {
        this.leg = leg;
        this.topic = subscription.getTopic();
        this.filter = Filter.parse(subscription.getFilter());
        this.table = table;
        this.caveat = Absences.load(leg, site, table);
        this.receipts = new Receipts(leg, site);
    }

    /** Empty, or a sentence on why a quarantined record or an echo may be taken for {@link Standing#ABSENT}. */
    String caveat() {
        return caveat + (hasOthers && !receipts.areReadable() ? Receipts.UNREADABLE : "");
    }

    void add(PubsubMessage message) {
        add(message, true);
    }

    /** A message from elsewhere needs no echo if it is left for the rollback of the bridge that brought it. */
    void add(PubsubMessage message, boolean needsEcho) {
        leg.placeOf(message).ifPresent(place -> table.put(TableKeys.UNACKED.of(place), ByteString.EMPTY));
        if (!leg.log().gave(message)) {
            hasOthers = true;
            table.put(
                    TableKeys.OUTGOING.of(leg.contentOf(message, topic), message.getMessageId()),
                    needsEcho ? message.getMessageIdBytes() : ByteString.EMPTY);
        }
    }

    /** Ends the adding. */
    void finish() {
        table.flush(false);
    }

    /** Whether any of the messages came from elsewhere than the source. */
    boolean hasOthers() {
        return hasOthers;
    }

    /** Notes that a group has consumed this record, if it is an echo. Returns whether it is. */
    boolean noteIfConsumedEcho(LogRecord record) {
        Optional<String> id = echoId(record);
        id.ifPresent(found -> table.put(TableKeys.PROCESSED.of(record.content(), found), ByteString.EMPTY));
        return id.isPresent();
    }

    /** Whether a consumed echo of this message was noted, before the last {@link #finish}. */
    boolean hasConsumedEcho(PubsubMessage message) {
        return table.get(TableKeys.PROCESSED.of(leg.contentOf(message, topic), receipts.idOf(message)))
                .isPresent();
    }

    /** Notes that the source holds this record, if it is an echo. A message that is known to be sent twice counts once. */
    void noteIfEcho(LogRecord record) {
        echoId(record)
                .ifPresent(id -> table.put(
                        id.isEmpty()
                                ? TableKeys.ARRIVED.of(record.content(), echoes++)
                                : TableKeys.ARRIVED.of(record.content(), id),
                        ByteString.EMPTY));
    }

    /** Gives the id of each message from elsewhere for which no echo was noted. Equal messages need one each. */
    void forEachWithoutEcho(Consumer<String> reader) {
        table.flush(false);
        ByteString content = ByteString.EMPTY;
        Iterator<SortedTable.Entry> arrivals = Collections.emptyIterator();
        Iterator<SortedTable.Entry> messages = table.range(TableKeys.OUTGOING.start(), TableKeys.OUTGOING.end());
        while (messages.hasNext()) {
            SortedTable.Entry message = messages.next();
            ByteString itsContent = message.key().substring(1, 1 + Digest.BYTES);
            if (!itsContent.equals(content)) {
                content = itsContent;
                arrivals = startingWith(TableKeys.ARRIVED.start().concat(content));
            }
            if (arrivals.hasNext()) {
                arrivals.next();
            } else if (!message.value().isEmpty()) {
                reader.accept(message.value().toStringUtf8());
            }
        }
    }

    /** Whether the subscription holds the message that was made from this record. */
    boolean holdsCopyOf(Span span, LogRecord record) {
        return table.get(TableKeys.UNACKED.of(span.part(), record.position())).isPresent();
    }

    /** How many of a span's records, from a position on, it holds the messages of. */
    long copiesIn(Span span, Position from) {
        return from.isBefore(span.to())
                ? Iterators.size(table.range(
                        TableKeys.UNACKED.of(span.part(), from), TableKeys.UNACKED.of(span.part(), span.to())))
                : 0;
    }

    Standing of(Span span, LogRecord record) {
        if (holdsCopyOf(span, record) || echoId(record).isPresent()) {
            return Standing.HELD;
        }
        PubsubMessage message = record.message();
        if (!filter.matches(message.getAttributesMap())) {
            return Standing.UNWANTED;
        }
        boolean quarantined = table.get(TableKeys.QUARANTINED.of(span.part(), record.position()))
                .isPresent();
        return quarantined || Sample.misfit(message).isPresent() ? Standing.UNFIT : Standing.ABSENT;
    }

    /** The {@link Receipts#idOn} a record, if the way back made it of one of the messages from elsewhere. */
    private Optional<String> echoId(LogRecord record) {
        if (!hasOthers || !startingWith(TableKeys.OUTGOING.of(record.content())).hasNext()) {
            return Optional.empty();
        }
        return receipts.idOn(record)
                .filter(id -> id.isEmpty()
                        || table.get(TableKeys.OUTGOING.of(record.content(), id))
                                .isPresent());
    }

    private Iterator<SortedTable.Entry> startingWith(ByteString prefix) {
        // Neither a message id nor a turn begins with this byte.
        return table.range(prefix, prefix.concat(ByteString.fromHex("ff")));
    }
}

package dev.serai.routes.migrate;

import static dev.serai.broker.BrokerException.await;

import com.google.common.collect.Iterators;
import com.google.common.hash.HashCode;
import com.google.common.io.ByteArrayDataInput;
import com.google.common.io.ByteArrayDataOutput;
import com.google.common.io.ByteStreams;
import com.google.protobuf.ByteString;
import com.google.protobuf.util.Durations;
import com.google.protobuf.util.Timestamps;
import com.google.pubsub.v1.ExpirationPolicy;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.Delivery;
import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.table.SortedTable;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;

/**
 * The subscription {@code BRIDGE-verify}, and all that was ever read from it. A message is acked only once its digest
 * is on disk, so nothing is lost to a crash and every verification sees it all.
 */
final class Evidence implements AutoCloseable {

    /** What is kept of a message: the key to find it by, its digest, and for a bridge out its likeness. */
    record Summary(ByteString key, HashCode digest, Likeness likeness) {
        Summary(ByteString key, HashCode digest) {
            this(key, digest, Likeness.NONE);
        }
    }

    /**
     * A message that was read.
     *
     * @param turn how many were read before it
     * @param keyed whether it has an ordering key
     */
    record Item(
            ByteString key,
            HashCode digest,
            long turn,
            long publishMillis,
            boolean keyed,
            String messageId,
            Likeness likeness) {}

    /** The longest retention that Pub/Sub allows. */
    static final Duration KEPT = Duration.ofDays(31);

    /** Where the likeness begins in a stored item, of which it is the rest. */
    private static final int LIKENESS_AT = Short.BYTES + Digest.BYTES + 2 * Long.BYTES + 1;

    private final SortedTable table;

    Evidence(Folder folder) {
        table = SortedTable.open(folder.resolve("evidence"));
    }

    static String subscriptionOf(String bridge, String topic) {
        return Names.subscription(Names.project(topic), bridge + "-verify");
    }

    /** Ordered, so that each key is read in the order in which the topic holds it. */
    static Subscription settings(String bridge, String topic, String filter) {
        return Subscription.newBuilder()
                .setName(subscriptionOf(bridge, topic))
                .setTopic(topic)
                .setFilter(filter)
                .setEnableMessageOrdering(true)
                .setMessageRetentionDuration(Durations.fromDays(KEPT.toDays()))
                .setExpirationPolicy(ExpirationPolicy.getDefaultInstance())
                .build();
    }

    /** Creates the subscription, unless an earlier start that was cut short has. */
    static void subscribe(Site site, Subscription wanted) {
        Subscription found =
                site.find(wanted.getName()).orElseGet(() -> await(site.broker().createSubscription(wanted)));
        if (!found.getTopic().equals(wanted.getTopic())
                || !found.getFilter().equals(wanted.getFilter())
                || !found.getEnableMessageOrdering()) {
            throw Refusal.of("The subscription '" + Names.id(wanted.getName())
                    + "' is needed for the evidence, but exists with other settings: rename the bridge.");
        }
    }

    /** Moves the subscription's backlog to disk. A message may have any number of summaries. */
    void collect(Site site, String subscription, Function<PubsubMessage, List<Summary>> summarizer)
            throws InterruptedException {
        Drain.run(site, subscription, deliveries -> spool(deliveries, summarizer), () -> 0);
    }

    /** Whether there is an item whose key starts with these bytes. */
    boolean has(ByteString prefix) {
        // No message id begins with this byte, since it is not UTF-8.
        return table.range(prefix, prefix.concat(ByteString.fromHex("ff"))).hasNext();
    }

    /** The items whose keys lie in a range, in the order of those. */
    Cursor<Item> between(ByteString from, ByteString to) {
        return new Cursor<>(Iterators.transform(table.range(from, to), Evidence::decode));
    }

    @Override
    public void close() {
        table.close();
    }

    private void spool(List<Delivery> deliveries, Function<PubsubMessage, List<Summary>> summarizer) {
        long turn =
                table.get(TableKeys.COUNTER.start()).map(TableKeys::numberIn).orElse(0L);
        // The counter goes first, so that no turn is given twice even if only some of these are written.
        table.put(TableKeys.COUNTER.start(), TableKeys.number(turn + deliveries.size()));
        for (Delivery delivery : deliveries) {
            PubsubMessage message = delivery.message();
            for (Summary summary : summarizer.apply(message)) {
                ByteString key = summary.key().concat(message.getMessageIdBytes());
                // One message that is delivered twice is no duplicate, and keeps its first turn.
                if (table.get(key).isEmpty()) {
                    table.put(key, encode(summary, message, turn));
                }
            }
            turn++;
        }
        table.flush(true);
        deliveries.forEach(Delivery::ack);
    }

    private static ByteString encode(Summary summary, PubsubMessage message, long turn) {
        ByteArrayDataOutput value = ByteStreams.newDataOutput();
        value.writeShort(summary.key().size());
        value.write(summary.digest().asBytes());
        value.writeLong(turn);
        value.writeLong(Timestamps.toMillis(message.getPublishTime()));
        value.writeBoolean(!message.getOrderingKey().isEmpty());
        return ByteString.copyFrom(value.toByteArray())
                .concat(summary.likeness().hashes());
    }

    private static Item decode(SortedTable.Entry entry) {
        ByteArrayDataInput value = ByteStreams.newDataInput(entry.value().toByteArray());
        int keySize = value.readUnsignedShort();
        byte[] digest = new byte[Digest.BYTES];
        value.readFully(digest);
        return new Item(
                entry.key().substring(0, keySize),
                HashCode.fromBytes(digest),
                value.readLong(),
                value.readLong(),
                value.readBoolean(),
                entry.key().substring(keySize).toStringUtf8(),
                new Likeness(entry.value().substring(LIKENESS_AT)));
    }
}

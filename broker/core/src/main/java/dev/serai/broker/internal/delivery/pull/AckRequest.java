package dev.serai.broker.internal.delivery.pull;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import com.google.common.hash.HashCode;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.deduplication.DeduplicationKey;
import dev.serai.broker.internal.deduplication.ProcessedKeyStore;
import dev.serai.broker.internal.delivery.command.DeliveryId;
import dev.serai.broker.internal.delivery.command.PartitionCommand;
import dev.serai.broker.internal.delivery.command.PartitionId;
import dev.serai.broker.internal.delivery.partition.OutstandingMessage;
import dev.serai.broker.internal.delivery.partition.SubscriptionPartition;
import dev.serai.broker.internal.rules.ServingRules;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One call in which a client acks, nacks, releases or extends deliveries, by their ack ids. */
public final class AckRequest {

    /** How long a repeated exactly-once ack still succeeds. Google's clients stop retrying after ten minutes. */
    private static final Duration ACK_MEMORY = Duration.ofMinutes(15);

    private record Entry(String text, @Nullable AckId id) {}

    private final PartitionCommand change;
    private final List<Entry> entries;

    /** It parses the ids here, which spares the delivery thread that work. */
    AckRequest(PartitionCommand change, List<String> ackIds) {
        this.change = change;
        entries =
                ackIds.stream().map(text -> new Entry(text, AckId.parse(text))).toList();
    }

    /**
     * The command for each partition that the ids name. The backend drops those of a generation that a seek has ended.
     *
     * @throws BrokerException if an id is malformed, or cannot have been {@code issued} by this subscription
     */
    public Map<PartitionId, PartitionCommand> commands(Subscription settings, Predicate<AckId> issued) {
        Map<PartitionId, List<DeliveryId>> deliveries = new HashMap<>();
        for (Entry entry : entries) {
            AckId id = entry.id();
            if (id == null || id.delivery().offset() < 0 || !issued.test(id)) {
                throw ServingRules.notIssued(settings, entry.text());
            }
            deliveries
                    .computeIfAbsent(id.partition(), unused -> new ArrayList<>())
                    .add(id.delivery());
        }
        return Map.copyOf(Maps.transformValues(deliveries, change::forDeliveries));
    }

    /**
     * Applies it under exactly-once delivery, where only the id of a lease that is still running counts.
     *
     * @param acks remembers the acks that succeeded, so that a client can repeat one
     * @return the ids that were refused
     */
    public Set<String> applyExactlyOnce(SubscriptionPartition partition, ProcessedKeyStore acks, long now) {
        Set<String> refused = new LinkedHashSet<>();
        for (Entry entry : entries) {
            AckId id = entry.id();
            if (id == null || !id.partition().equals(partition.id()) || !applyExactlyOnce(id, partition, acks, now)) {
                refused.add(entry.text());
            }
        }
        return refused;
    }

    private boolean applyExactlyOnce(AckId id, SubscriptionPartition partition, ProcessedKeyStore acks, long now) {
        OutstandingMessage message = partition.outstandingAt(id.delivery().offset());
        boolean counts = message != null && message.isRunningAs(id.delivery(), now);
        if (change.kind() == PartitionCommand.Kind.ACK) {
            // Its length tells this digest from that of a deduplication key.
            DeduplicationKey key = new DeduplicationKey(HashCode.fromBytes(id.bytes()), ACK_MEMORY);
            // A run from before exactly-once was switched on could still bring a waiting message again.
            if (!counts || requireNonNull(message).isWaitingInRun()) {
                return acks.contains(key).join();
            }
            acks.add(key);
        }
        if (counts) {
            partition.apply(change.forDeliveries(List.of(id.delivery())), now);
        }
        return counts;
    }
}

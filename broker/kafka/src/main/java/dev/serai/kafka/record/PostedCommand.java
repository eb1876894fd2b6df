package dev.serai.kafka.record;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.BiMap;
import com.google.common.collect.ImmutableBiMap;
import com.google.protobuf.ByteString;
import dev.serai.broker.internal.delivery.command.PartitionCommand;
import dev.serai.broker.internal.delivery.command.PartitionId;
import dev.serai.broker.internal.rules.DeadLetterRules;

/**
 * A command for a partition, as a node that may not own the partition posts it to the progress topic. It waits there
 * until a {@link PartitionProgress} includes it, so it needs no owner to be alive.
 *
 * @param leaderEpoch that of the {@link LogPosition}s that it names, where the owner may not have read so far
 */
public record PostedCommand(PartitionId partition, PartitionCommand command, int leaderEpoch) {

    private static final BiMap<PartitionCommand.Kind, String> STORED_NAMES =
            ImmutableBiMap.<PartitionCommand.Kind, String>builder()
                    .put(PartitionCommand.Kind.ACK, "ACK")
                    .put(PartitionCommand.Kind.RELEASE, "RELEASE")
                    .put(PartitionCommand.Kind.NACK, "NACK")
                    .put(PartitionCommand.Kind.DEAD_LETTER, "GIVE_UP")
                    .put(PartitionCommand.Kind.EXTEND, "EXTEND")
                    .put(PartitionCommand.Kind.DEAD_LETTER_STORED, "MOVED")
                    .put(PartitionCommand.Kind.DEAD_LETTER_FAILED, "UNMOVED")
                    .put(PartitionCommand.Kind.DEAD_LETTERED_BY_OPERATOR, "SET_ASIDE")
                    .put(PartitionCommand.Kind.REMOVE, "DROP")
                    .put(PartitionCommand.Kind.COUNT_REDRIVEN, "REDRIVEN")
                    .put(PartitionCommand.Kind.EXPIRE_BELOW, "EXPIRE")
                    .buildOrThrow();

    /** A command that names only what the partition's owner has read. */
    public PostedCommand(PartitionId partition, PartitionCommand command) {
        this(partition, command, LogPosition.UNKNOWN_EPOCH);
    }

    /** A command that expires the partition's messages below a position. */
    public static PostedCommand expiring(PartitionId partition, LogPosition below) {
        return new PostedCommand(
                partition,
                PartitionCommand.of(PartitionCommand.Kind.EXPIRE_BELOW, below.offset()),
                below.leaderEpoch());
    }

    public static PostedCommand decode(PartitionId partition, ByteString record) {
        RecordFormat.In in = new RecordFormat.In(record);
        PartitionCommand command = new PartitionCommand(
                requireNonNull(STORED_NAMES.inverse().get(in.text()), "a command of a newer Serai"),
                in.list(RecordFormat.In::deliveryId),
                in.number(),
                in.text());
        return new PostedCommand(partition, command, in.isAtEnd() ? LogPosition.UNKNOWN_EPOCH : in.count());
    }

    public ByteString encode() {
        return new RecordFormat.Out()
                .text(requireNonNull(STORED_NAMES.get(command.kind())))
                .list(command.deliveries(), (delivery, out) -> out.deliveryId(delivery))
                .number(command.amount())
                .text(DeadLetterRules.errorText(command.reason()))
                .number(leaderEpoch)
                .done();
    }

    /** How far its sender knew the log to reach. The partition must know as much before it can apply the command. */
    public LogPosition provenEnd() {
        long end =
                switch (command.kind()) {
                    case EXPIRE_BELOW -> command.amount();
                    case REMOVE, DEAD_LETTERED_BY_OPERATOR ->
                        command.deliveries().stream()
                                .mapToLong(delivery -> delivery.offset() + 1)
                                .max()
                                .orElse(0);
                    default -> 0;
                };
        return new LogPosition(end, leaderEpoch);
    }
}

package dev.serai.routes.kinesis;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import dev.serai.routes.bridge.Batch;
import dev.serai.routes.bridge.Intake;
import dev.serai.routes.bridge.Lag;
import dev.serai.routes.bridge.Lane;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.kinesis.model.ExpiredIteratorException;
import software.amazon.awssdk.services.kinesis.model.GetRecordsResponse;
import software.amazon.awssdk.services.kinesis.model.KinesisException;
import software.amazon.awssdk.services.kinesis.model.KmsThrottlingException;
import software.amazon.awssdk.services.kinesis.model.Record;
import software.amazon.awssdk.services.kinesis.model.Shard;

/** Reads one shard, a reply at a time. Between replies it holds no thread and no records. */
final class ShardReader {

    /** How often an idle shard's checkpoint is stored. The shortest retention is a day. */
    private static final Duration HEARTBEAT = Duration.ofMinutes(5);

    private final KinesisStream stream;
    private final Shard shard;
    private final String key;
    private final Intake intake;
    private final Lane lane;
    private final KinesisMessages messages;
    private final ReadPace pace;

    private Checkpoint checkpoint;
    private Checkpoint stored;
    private Batch batch = new Batch();
    private @Nullable String iterator;
    private @Nullable Checkpoint openedAt;

    /** Whether the iterator is new, and has yet to show what the shard holds at the checkpoint. */
    private boolean resuming;

    ShardReader(KinesisStream stream, ShardLedger.Assignment assignment, Duration pollInterval, Intake intake) {
        this.stream = stream;
        this.shard = assignment.shard();
        this.key = assignment.key();
        this.intake = intake;
        this.lane = intake.newLane();
        this.messages = new KinesisMessages(stream.name(), stream.id(), shard.shardId());
        this.pace = new ReadPace(pollInterval);
        this.checkpoint = assignment.checkpoint();
        this.stored = checkpoint;
    }

    String shardId() {
        return shard.shardId();
    }

    Checkpoint checkpoint() {
        return checkpoint;
    }

    /** Fetches and stores one reply, and returns how long to wait before the next. */
    Duration read() throws InterruptedException {
        Instant asked = now();
        GetRecordsResponse reply;
        try {
            if (iterator == null || mayBeOvertaken()) {
                iterator = stream.iterator(shardId(), checkpoint, asked);
                openedAt = checkpoint;
                resuming = true;
            }
            reply = stream.records(iterator);
        } catch (ExpiredIteratorException e) {
            iterator = null;
            return ReadPace.MIN_WAIT;
        } catch (KinesisException e) {
            if (!e.isThrottlingException() && !(e instanceof KmsThrottlingException)) {
                throw e;
            }
            intake.lag(
                    shardId(),
                    Lag.ofTime(Duration.between(checkpoint.readUntil(), asked).abs()));
            return pace.afterThrottling();
        }
        intake.connected();
        // If the retention has passed the checkpoint during the call, the next one asks again.
        return mayBeOvertaken() ? pace.afterReply(0, false) : store(reply, asked);
    }

    /** An iterator that the retention overtakes skips ahead without a word. Only a new one shows whether it has. */
    private boolean mayBeOvertaken() {
        return !checkpoint.equals(openedAt) && checkpoint.readUntil().isBefore(horizon());
    }

    private Duration store(GetRecordsResponse reply, Instant asked) throws InterruptedException {
        List<Record> records = reply.records();
        Duration behind = Duration.ofMillis(Objects.requireNonNullElse(reply.millisBehindLatest(), 0L));
        Checkpoint before = checkpoint;
        iterator = reply.nextShardIterator();

        // An empty reply from the middle of a shard shows nothing.
        if (resuming && (!records.isEmpty() || behind.isZero() || iterator == null)) {
            resuming = false;
            checkForGap(records);
        }
        long bytes = 0;
        for (Record record : records) {
            bytes += add(record);
        }
        if (records.isEmpty() && !resuming) {
            checkpoint = checkpoint.quietUntil(asked.minus(behind));
        }
        boolean advanced = !checkpoint.sequence().equals(before.sequence());
        if (iterator == null) {
            checkpoint = checkpoint.finish();
        }
        boolean heartbeat = checkpoint.readUntil().isAfter(stored.readUntil().plus(HEARTBEAT));
        if (advanced || heartbeat || checkpoint.finished() || !batch.isEmpty()) {
            submit();
            lane.flush();
        }
        intake.lag(shardId(), Lag.ofTime(behind));
        boolean closed = shard.sequenceNumberRange().endingSequenceNumber() != null;
        return pace.afterReply(bytes, behind.isZero() && records.size() < KinesisStream.MAX_RECORDS && !closed);
    }

    private void checkForGap(List<Record> records) {
        Instant horizon = horizon();
        boolean intact = !records.isEmpty() && records.get(0).sequenceNumber().equals(checkpoint.sequence());
        if (!intact && checkpoint.readUntil().isBefore(horizon)) {
            batch.reportGap("The stream '" + stream.name() + "' keeps records for "
                    + stream.retention().toHours()
                    + " hours: any that reached " + shardId() + " between " + checkpoint.readUntil() + " and " + horizon
                    + " expired before they were read.");
            checkpoint = checkpoint.quietUntil(horizon);
        }
    }

    /** Adds what is not yet stored of this record, and returns its size. */
    private int add(Record record) throws InterruptedException {
        ByteString data = UnsafeByteOperations.unsafeWrap(record.data().asByteArrayUnsafe());
        Instant arrival = record.approximateArrivalTimestamp();
        int first = checkpoint.firstWanted(record.sequenceNumber(), arrival);
        if (first == Checkpoint.WHOLE) {
            checkpoint = checkpoint.quietUntil(arrival);
            return data.size();
        }
        Optional<Aggregate> aggregate = Aggregate.parse(data);
        if (aggregate.isEmpty()) {
            messages.addWhole(batch, record, data);
        } else {
            List<Aggregate.Inner> inner = aggregate.get().records();
            for (int index = first; index < inner.size(); index++) {
                messages.addInner(batch, record, index, inner.get(index));
                if (batch.isFull()) {
                    checkpoint = checkpoint.after(record.sequenceNumber(), index, arrival);
                    submit();
                }
            }
        }
        checkpoint = checkpoint.after(record.sequenceNumber(), Checkpoint.WHOLE, arrival);
        if (batch.isFull()) {
            submit();
        }
        return data.size();
    }

    private void submit() throws InterruptedException {
        batch.put(key, checkpoint.toBytes());
        var unused = lane.submit(batch);
        batch = new Batch();
        stored = checkpoint;
    }

    /** The arrival time of the oldest records that Kinesis must still have. */
    private Instant horizon() {
        return now().minus(stream.retention());
    }

    private Instant now() {
        return Instant.ofEpochMilli(intake.clock().wallMillis());
    }
}

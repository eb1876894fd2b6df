package dev.serai.routes.kafka;

import com.google.common.collect.Maps;
import dev.serai.routes.bridge.Batch;
import dev.serai.routes.bridge.CredentialFilter;
import dev.serai.routes.bridge.Intake;
import dev.serai.routes.bridge.Lane;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;

/**
 * The reading loop. It fills one batch while the last is being stored, and submits it when it is full or Kafka has
 * nothing more at hand. Every batch carries the positions that its records lead up to.
 */
final class KafkaSession {

    /** The longest that a stop goes unnoticed. A record ends the wait at once. */
    private static final Duration IDLE_WAIT = Duration.ofMillis(100);

    private final Duration checkInterval;
    private final CredentialFilter credentials;
    private final Intake intake;
    private final Lane lane;
    private final Cluster cluster;
    private final PartitionReader reader;
    private final Checkpoints checkpoints;
    private final Discovery discovery;
    private final Progress progress;

    private Map<TopicPartition, Uuid> assignment = Map.of();
    private Batch batch = new Batch();
    private CompletableFuture<Void> inFlight = CompletableFuture.completedFuture(null);
    private Map<TopicPartition, OffsetAndMetadata> positionsInFlight = Map.of();

    KafkaSession(KafkaSource source, Intake intake, Cluster cluster, PartitionReader reader) {
        this.checkInterval = source.checkInterval();
        this.credentials = source.credentials();
        this.intake = intake;
        this.lane = intake.newLane();
        this.cluster = cluster;
        this.reader = reader;
        this.checkpoints = new Checkpoints(intake);
        StartingPoints startingPoints = new StartingPoints(source.startFrom(), cluster, intake.clock());
        this.discovery =
                new Discovery(source.selection(), cluster, startingPoints, checkpoints, source.confirmed(), intake);
        this.progress = new Progress(intake, cluster, reader, checkpoints);
    }

    void run() throws InterruptedException {
        try {
            while (!intake.isStopping()) {
                survey();
                progress.check(discovery.shortfall());
                readUntil(intake.clock().elapsedMillis() + checkInterval.toMillis());
            }
        } catch (CancellationException e) {
            // A stop cut a question to the cluster short. What was not submitted is read again next time.
            if (!intake.isStopping()) {
                throw e;
            }
        }
        flush();
        progress.commit();
    }

    private void readUntil(long elapsedMillis) throws InterruptedException {
        while (!intake.isStopping() && intake.clock().elapsedMillis() < elapsedMillis) {
            if (assignment.isEmpty()) {
                intake.pause(Duration.ofMillis(elapsedMillis - intake.clock().elapsedMillis()));
                return;
            }
            poll();
            if (inFlight.isDone()) {
                flush();
            }
            progress.report();
        }
    }

    private void poll() throws InterruptedException {
        ConsumerRecords<byte[], byte[]> records;
        try {
            records = reader.poll(batch.isEmpty() ? IDLE_WAIT : Duration.ZERO);
        } catch (OffsetOutOfRangeException e) {
            if (!survey()) {
                crossGaps(e);
            }
            return;
        }
        if (records.nextOffsets().isEmpty()) {
            submit();
            return;
        }
        // After a refresh, these records might be from another topic of the same name.
        if (reader.takeMetadataRefreshed() && survey()) {
            return;
        }
        for (Map.Entry<TopicPartition, OffsetAndMetadata> next :
                records.nextOffsets().entrySet()) {
            take(next.getKey(), records.records(next.getKey()), next.getValue());
        }
    }

    private void take(TopicPartition partition, List<ConsumerRecord<byte[], byte[]>> records, OffsetAndMetadata next)
            throws InterruptedException {
        // An offset alone is used again by a recreated topic, and after a log is cut back.
        String idPrefix = partition.topic() + "/" + assignment.get(partition) + "/" + partition.partition() + "/";
        for (ConsumerRecord<byte[], byte[]> record : records) {
            String sourceId = idPrefix + record.leaderEpoch().orElse(0) + "/" + record.offset();
            batch.add(
                    sourceId,
                    RecordMapping.toMessage(record, credentials),
                    () -> RecordMapping.toOriginal(record, credentials));
            if (batch.isFull()) {
                checkpoints.move(partition, new OffsetAndMetadata(record.offset() + 1, record.leaderEpoch(), ""));
                submit();
            }
        }
        // This also passes transaction markers and aborted records. An empty fetch has no epoch, and must not erase it.
        if (next.offset() > checkpoints.position(partition).offset()) {
            checkpoints.move(partition, next);
        }
    }

    /** Returns whether the partitions or their topics have changed, in which case the reader starts over. */
    private boolean survey() throws InterruptedException {
        Map<TopicPartition, Uuid> found = discovery.survey(batch);
        submit();
        if (found.equals(assignment)) {
            return false;
        }
        flush();
        assignment = found;
        Map<TopicPartition, OffsetAndMetadata> positions = Maps.toMap(found.keySet(), checkpoints::position);
        reader.assign(positions);
        progress.track(positions);
        return true;
    }

    private void crossGaps(OffsetOutOfRangeException failure) throws InterruptedException {
        for (Map.Entry<TopicPartition, Long> lost :
                failure.offsetOutOfRangePartitions().entrySet()) {
            TopicPartition partition = lost.getKey();
            // The consumer may complain twice of one position.
            if (lost.getValue() == checkpoints.position(partition).offset()) {
                Gap gap = Gap.explain(partition, lost.getValue(), failure, cluster);
                gap.report().ifPresent(batch::reportGap);
                checkpoints.move(partition, gap.resumeAt());
                reader.seek(partition, gap.resumeAt());
            }
        }
    }

    private void submit() throws InterruptedException {
        Map<TopicPartition, OffsetAndMetadata> positions = checkpoints.saveTo(batch);
        if (!batch.isEmpty()) {
            inFlight = lane.submit(batch);
            progress.advance(positionsInFlight);
            positionsInFlight = positions;
            batch = new Batch();
        }
    }

    private void flush() throws InterruptedException {
        lane.flush();
        progress.advance(positionsInFlight);
        positionsInFlight = Map.of();
    }
}

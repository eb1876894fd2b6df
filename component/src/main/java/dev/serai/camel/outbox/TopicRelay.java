package dev.serai.camel.outbox;

import static dev.serai.broker.PublishAttributes.DEDUPLICATION_ID;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.pubsub.v1.PubsubMessage;
import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Capability;
import dev.serai.broker.internal.log.SummarizingLogger;
import dev.serai.broker.internal.memory.MemoryAccount;
import dev.serai.broker.internal.memory.Reservation;
import dev.serai.broker.internal.text.Secrets;
import dev.serai.camel.outbox.OutboxTable.Batch;
import dev.serai.camel.outbox.OutboxTable.Row;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/** Moves one topic's rows to the broker, a batch at a time and in order. A row that fails holds back those behind it. */
final class TopicRelay {

    private static final Logger LOG = SummarizingLogger.of(TopicRelay.class);

    private static final int MAX_BATCH_ROWS = 1000;
    private static final long MAX_BATCH_BYTES = 1 << 20;

    /** The driver reads a message as hex digits and decodes those, and protobuf then copies the data. */
    private static final int MEMORY_PER_BYTE = 4;

    private static final int MEMORY_PER_ROW = 512;

    /** After this long without a word from the relay, the database gives its topic to another. */
    private static final Duration LOCK_TIMEOUT = Duration.ofMinutes(1);

    private final Broker broker;
    private final String topic;
    private final MemoryAccount memory;

    private int batchRows = MAX_BATCH_ROWS;
    private long retryAtNanos = System.nanoTime();
    private volatile @Nullable String problem;

    TopicRelay(Broker broker, String topic, MemoryAccount memory) {
        this.broker = broker;
        this.topic = topic;
        this.memory = memory;
    }

    /** Why its rows wait, or null. */
    @Nullable
    String problem() {
        return problem;
    }

    /** Relays a batch in a new transaction, for the caller to commit. Returns whether to call again at once. */
    boolean relayBatch(OutboxTable table) throws SQLException, InterruptedException {
        if (System.nanoTime() - retryAtNanos < 0 || !table.tryLock(topic, LOCK_TIMEOUT)) {
            return false;
        }
        Batch batch = table.next(topic, batchRows, MAX_BATCH_BYTES);
        if (batch.ids().isEmpty()) {
            return false;
        }
        try (Reservation reservation = memory.newReservation()) {
            reservation.awaitGrowth(
                    batch.bytes() * MEMORY_PER_BYTE + (long) batch.ids().size() * MEMORY_PER_ROW);
            publish(table.read(topic, batch));
        } catch (BrokerException failure) {
            return failed(batch, failure);
        }
        table.delete(topic, batch);
        batchRows = Math.min(MAX_BATCH_ROWS, batchRows * 2);
        problem = null;
        return true;
    }

    private void publish(List<Row> rows) throws InterruptedException {

        List<PubsubMessage> messages = new ArrayList<>(rows.size());
        try {
            boolean deduplicates = broker.supports(Capability.DEDUPLICATION_IDS);
            for (Row row : rows) {
                PubsubMessage.Builder message = PubsubMessage.newBuilder().mergeFrom(row.message());
                if (deduplicates && !message.containsAttributes(DEDUPLICATION_ID)) {
                    message.putAttributes(DEDUPLICATION_ID, row.deduplicationId());
                }
                messages.add(message.build());
            }
            // No timeout: a publish that was given up could still be stored, and each retry would take more memory.
            broker.publish(topic, messages).get();
        } catch (InvalidProtocolBufferException e) {
            throw new BrokerException(Code.INVALID_ARGUMENT, "It holds no PubsubMessage: " + e.getMessage(), e);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof BrokerException failure
                    ? failure
                    : new BrokerException(Code.INTERNAL, String.valueOf(e.getCause()), e.getCause());
        }
    }

    private boolean failed(Batch batch, BrokerException failure) {
        boolean mayBeOneRow = failure.code() == Code.INVALID_ARGUMENT || failure.code() == Code.UNIMPLEMENTED;
        if (mayBeOneRow && batch.ids().size() > 1) {
            // Halving lets the rows ahead of the bad one out, and finds which it is.
            batchRows = batch.ids().size() / 2;
            return true;
        }
        retryAtNanos = System.nanoTime() + Relay.POLL_INTERVAL.toNanos();
        problem = "Row " + batch.ids().get(0) + " of serai_outbox cannot be published to " + topic
                + ", and holds back that topic's later rows: " + Secrets.mask(String.valueOf(failure.getMessage()));
        LOG.warn("{}", problem);
        return false;
    }
}

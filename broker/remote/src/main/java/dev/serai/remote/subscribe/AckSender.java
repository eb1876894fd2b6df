package dev.serai.remote.subscribe;

import static java.util.Comparator.comparingLong;

import com.google.cloud.pubsub.v1.stub.SubscriberStub;
import com.google.common.collect.Lists;
import com.google.common.collect.Multimaps;
import com.google.protobuf.Empty;
import com.google.pubsub.v1.AcknowledgeRequest;
import com.google.pubsub.v1.ModifyAckDeadlineRequest;
import dev.serai.broker.internal.admin.AdminMethod;
import dev.serai.broker.internal.concurrent.PendingFutures;
import dev.serai.broker.internal.log.SummarizingLogger;
import dev.serai.remote.admin.AdminClient;
import dev.serai.remote.connection.ServerConnection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.slf4j.Logger;

/**
 * Sends one subscription's acks, nacks and lease renewals to the server. An ack or nack goes at once if no batch is in
 * flight, and otherwise with the next batch. After a transient failure it is sent again, in its original order, until
 * the timeout in the broker's URI. This class is thread-safe.
 */
final class AckSender {

    private static final Logger LOG = SummarizingLogger.of(AckSender.class);

    /** Google's ack ids are long, and a request may have only 512 KB. */
    private static final int MAX_IDS_PER_REQUEST = 1_000;

    /** A request to the Admin API may have only 64 KiB. */
    private static final int MAX_IDS_PER_ADMIN_REQUEST = 500;

    /** A batch that hangs delays the next, so its timeout is short. Each further attempt may take twice as long. */
    private static final Duration FIRST_TIMEOUT = Duration.ofSeconds(2);

    private static final Duration RENEWAL_TIMEOUT = Duration.ofSeconds(10);
    private static final long FIRST_RETRY_MILLIS = 100;
    private static final int MAX_DOUBLINGS = 4;

    /** What the server is told of a message. Those with equal ones share a request. */
    private record Outcome(Kind kind, long delayMillis, String pauseReason) {
        static final Outcome ACK = new Outcome(Kind.ACK, 0, "");
        static final Outcome NACK = new Outcome(Kind.NACK, 0, "");
    }

    /** The last two are calls of Serai's Admin API. */
    private enum Kind {
        ACK,
        NACK,
        NACK_WITH_DELAY,
        RELEASE
    }

    private static final class AckOrNack {
        final LeasedMessage leased;
        final String ackId;
        final Outcome outcome;
        final long sequence;
        final long createdNanos = System.nanoTime();
        final CompletableFuture<Boolean> ended = new CompletableFuture<>();
        int failures;

        AckOrNack(LeasedMessage leased, Outcome outcome, long sequence) {
            this.leased = leased;
            ackId = leased.ackId;
            this.outcome = outcome;
            this.sequence = sequence;
        }

        boolean isAck() {
            return outcome.kind() == Kind.ACK;
        }
    }

    private final ServerConnection connection;
    private final SubscriberStub stub;
    private final AdminClient admin;
    private final Executor callbacks;
    private final long retryForNanos;
    private final String subscription;
    private final PendingFutures closingStreams = new PendingFutures();
    private final Set<AckOrNack> unconfirmed = new LinkedHashSet<>();

    // Each unconfirmed item is in one of these lists, or in the batch that is in flight.
    private final List<AckOrNack> unflushed = new ArrayList<>();
    private final List<AckOrNack> due = new ArrayList<>();
    private final List<AckOrNack> failed = new ArrayList<>();

    private boolean sending;
    private long nextSequence;

    AckSender(String subscription, ServerConnection connection, SubscriberStub stub, Executor callbacks) {
        this.connection = connection;
        this.stub = stub;
        admin = new AdminClient(connection);
        this.callbacks = callbacks;
        retryForNanos = connection.address().timeout().toNanos();
        this.subscription = subscription;
    }

    void ack(LeasedMessage leased) {
        add(leased, Outcome.ACK);
    }

    void nack(LeasedMessage leased) {
        add(leased, Outcome.NACK);
    }

    void nack(LeasedMessage leased, long delayMillis) {
        add(leased, new Outcome(Kind.NACK_WITH_DELAY, delayMillis, ""));
    }

    void release(LeasedMessage leased, String pauseReason) {
        add(leased, new Outcome(Kind.RELEASE, 0, pauseReason));
    }

    /** Sends the acks and nacks so far, once the streams that are closing now have ended. */
    synchronized void flush() {
        if (!unflushed.isEmpty()) {
            due.addAll(unflushed);
            unflushed.clear();
            startBatch();
        }
    }

    /** Completes once every ack and nack so far has been confirmed or has failed for good. It never fails. */
    synchronized CompletableFuture<?> whenConfirmed() {
        return CompletableFuture.allOf(
                unconfirmed.stream().map(item -> item.ended).toArray(CompletableFuture<?>[]::new));
    }

    /** The messages whose leases must not expire, since their acks, releases or delays may have to be sent again. */
    synchronized List<LeasedMessage> awaitingAckConfirmation() {
        return unconfirmed.stream()
                .filter(item -> item.outcome.kind() != Kind.NACK)
                .map(item -> item.leased)
                .toList();
    }

    /** Sends no ack or nack until this stream has ended, or the server would send more messages on it. */
    void waitForEndOf(StreamingPullCall closing) {
        closingStreams.add(closing.ended);
    }

    /**
     * Extends leases to this many seconds from now, with no retry. The listener gets each request's ids and results.
     */
    CompletableFuture<?> renew(List<String> ackIds, int seconds, BiConsumer<List<String>, AckResults> listener) {
        return inRequests(
                ackIds, MAX_IDS_PER_REQUEST, ids -> AckResults.of(modifyAckDeadline(ids, seconds, RENEWAL_TIMEOUT))
                        .thenAccept(results -> listener.accept(ids, results)));
    }

    private synchronized void add(LeasedMessage leased, Outcome outcome) {
        AckOrNack item = new AckOrNack(leased, outcome, nextSequence++);
        unconfirmed.add(item);
        unflushed.add(item);
    }

    private synchronized void startBatch() {
        if (!sending && !due.isEmpty()) {
            sending = true;
            callbacks.execute(connection.guarded(this::sendBatch));
        }
    }

    private void sendBatch() {
        List<AckOrNack> batch;
        CompletableFuture<?> streamsClosed;
        synchronized (this) {
            // With exactly-once delivery, Google takes a key's acks only in their order.
            batch = due.stream().sorted(comparingLong(item -> item.sequence)).toList();
            due.clear();
            streamsClosed = closingStreams.whenAllDone();
        }
        var unused = streamsClosed
                .thenCompose(closed ->
                        CompletableFuture.allOf(Multimaps.index(batch, item -> item.outcome).asMap().entrySet().stream()
                                .map(alike -> send(alike.getKey(), List.copyOf(alike.getValue())))
                                .toArray(CompletableFuture<?>[]::new)))
                .whenComplete((done, failure) -> {
                    synchronized (this) {
                        sending = false;
                        startBatch();
                    }
                });
    }

    private CompletableFuture<?> send(Outcome outcome, List<AckOrNack> items) {
        boolean ofAdmin = outcome.kind() == Kind.NACK_WITH_DELAY || outcome.kind() == Kind.RELEASE;
        return inRequests(items, ofAdmin ? MAX_IDS_PER_ADMIN_REQUEST : MAX_IDS_PER_REQUEST, request -> {
            List<String> ids = Lists.transform(request, item -> item.ackId);
            Duration timeout = FIRST_TIMEOUT.multipliedBy(backoffFactor(request));
            return AckResults.of(call(outcome, ids, timeout))
                    .thenAccept(results -> handleResults(request, results).forEach(done -> done.ended.complete(true)));
        });
    }

    /** Returns the items that need no further attempt. */
    private synchronized List<AckOrNack> handleResults(List<AckOrNack> request, AckResults results) {
        boolean retryIsScheduled = !failed.isEmpty();
        List<AckOrNack> ended = new ArrayList<>();
        for (AckOrNack item : request) {
            AckResults.Result result = results.of(item.ackId);
            if (result == AckResults.Result.TRANSIENT_FAILURE && hasTimeLeft(item)) {
                item.failures++;
                failed.add(item);
                continue;
            }
            // A failed nack does no harm: its message comes again when the lease ends.
            if (result != AckResults.Result.SUCCESS && item.isAck()) {
                LOG.warn(
                        "Messages of {} may be delivered again, because their acks failed: {}",
                        subscription,
                        results.explanation());
            }
            unconfirmed.remove(item);
            ended.add(item);
        }
        if (!retryIsScheduled && !failed.isEmpty()) {
            CompletableFuture.delayedExecutor(
                            FIRST_RETRY_MILLIS * backoffFactor(failed), TimeUnit.MILLISECONDS, callbacks)
                    .execute(connection.guarded(this::retry));
        }
        return ended;
    }

    private synchronized void retry() {
        due.addAll(failed);
        failed.clear();
        startBatch();
    }

    private boolean hasTimeLeft(AckOrNack item) {
        return !connection.isClosed() && System.nanoTime() - item.createdNanos < retryForNanos;
    }

    private static int backoffFactor(List<AckOrNack> items) {
        int failures = items.stream().mapToInt(item -> item.failures).max().orElse(0);
        return 1 << Math.min(failures, MAX_DOUBLINGS);
    }

    private CompletableFuture<?> call(Outcome outcome, List<String> ackIds, Duration timeout) {
        return switch (outcome.kind()) {
            case ACK -> acknowledge(ackIds, timeout);
            case NACK -> modifyAckDeadline(ackIds, 0, timeout);
            case NACK_WITH_DELAY ->
                admin.send(
                        AdminMethod.NACK,
                        new AdminMethod.Nack(subscription, ackIds, Math.toIntExact(outcome.delayMillis())),
                        timeout);
            case RELEASE ->
                admin.send(
                        AdminMethod.RELEASE,
                        new AdminMethod.Release(subscription, ackIds, outcome.pauseReason()),
                        timeout);
        };
    }

    private CompletableFuture<Empty> acknowledge(List<String> ackIds, Duration timeout) {
        return connection.callOnce(
                stub.acknowledgeCallable(),
                timeout,
                AcknowledgeRequest.newBuilder()
                        .setSubscription(subscription)
                        .addAllAckIds(ackIds)
                        .build());
    }

    private CompletableFuture<Empty> modifyAckDeadline(List<String> ackIds, int seconds, Duration timeout) {
        return connection.callOnce(
                stub.modifyAckDeadlineCallable(),
                timeout,
                ModifyAckDeadlineRequest.newBuilder()
                        .setSubscription(subscription)
                        .addAllAckIds(ackIds)
                        .setAckDeadlineSeconds(seconds)
                        .build());
    }

    private static <T> CompletableFuture<?> inRequests(
            List<T> items, int size, Function<List<T>, CompletableFuture<?>> call) {
        return CompletableFuture.allOf(
                Lists.partition(items, size).stream().map(call).toArray(CompletableFuture<?>[]::new));
    }
}

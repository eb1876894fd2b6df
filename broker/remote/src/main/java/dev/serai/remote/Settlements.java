package dev.serai.remote;

import static java.util.Comparator.comparingLong;

import com.google.common.collect.Lists;
import com.google.protobuf.Empty;
import com.google.pubsub.v1.AcknowledgeRequest;
import com.google.pubsub.v1.ModifyAckDeadlineRequest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells the server of one subscription's acks and nacks: at once if it is idle, and otherwise all together in the next
 * round. Those that fail for the moment are sent again, in their first order, until the address's timeout.
 */
final class Settlements {

    private static final Logger LOG = LoggerFactory.getLogger(Settlements.class);

    /** Google's ids are long, and it takes 512 KB in a request. */
    private static final int MAX_IDS = 1_000;

    /** A round that hangs holds up the next, so it is soon given up. Each further try has twice as long. */
    private static final Duration FIRST_TIMEOUT = Duration.ofSeconds(2);

    private static final Duration RENEWAL_TIMEOUT = Duration.ofSeconds(10);
    private static final long FIRST_RETRY_MILLIS = 100;
    private static final int MAX_DOUBLINGS = 4;
    private static final long WARNING_INTERVAL_NANOS = TimeUnit.MINUTES.toNanos(1);

    private static final class Settlement {
        final Lease lease;
        final String ackId;
        final boolean ack;
        final long number;
        final long madeNanos = System.nanoTime();
        final CompletableFuture<Boolean> ended = new CompletableFuture<>();
        int failures;

        Settlement(Lease lease, boolean ack, long number) {
            this.lease = lease;
            ackId = lease.ackId;
            this.ack = ack;
            this.number = number;
        }
    }

    private final Connection connection;
    private final String subscription;
    private final Pending closingStreams = new Pending();
    private final Set<Settlement> unconfirmed = new LinkedHashSet<>();

    // Each of the unconfirmed is in one of these, or in the round that is under way.
    private final List<Settlement> gathered = new ArrayList<>();
    private final List<Settlement> due = new ArrayList<>();
    private final List<Settlement> failed = new ArrayList<>();

    private boolean sending;
    private long count;
    private long quietUntilNanos = System.nanoTime();

    Settlements(Connection connection, String subscription) {
        this.connection = connection;
        this.subscription = subscription;
    }

    void ack(Lease lease) {
        gather(lease, true);
    }

    void nack(Lease lease) {
        gather(lease, false);
    }

    /** Lets the acks and nacks so far go, once the streams that are closing now have ended. */
    synchronized void flush() {
        if (!gathered.isEmpty()) {
            due.addAll(gathered);
            gathered.clear();
            startRound();
        }
    }

    /** Completes, never with a failure, once all that is settled so far has been confirmed or given up on. */
    synchronized CompletableFuture<?> confirmed() {
        return CompletableFuture.allOf(
                unconfirmed.stream().map(settlement -> settlement.ended).toArray(CompletableFuture<?>[]::new));
    }

    /** The leases that must not lapse, since their acks may yet have to be sent again. */
    synchronized List<Lease> unconfirmedAcks() {
        return unconfirmed.stream()
                .filter(settlement -> settlement.ack)
                .map(settlement -> settlement.lease)
                .toList();
    }

    /** Sends nothing until a stream has ended. The room that an ack makes would draw more messages into it. */
    void holdFor(PullStream closing) {
        closingStreams.add(closing.ended);
    }

    /** Asks, once, that leases last this long from now. The listener hears of each request's ids. */
    CompletableFuture<?> renew(List<String> ackIds, int seconds, BiConsumer<List<String>, AckResults> listener) {
        return inRequests(ackIds, ids -> AckResults.of(modify(ids, seconds, RENEWAL_TIMEOUT))
                .thenAccept(results -> listener.accept(ids, results)));
    }

    private synchronized void gather(Lease lease, boolean ack) {
        Settlement settlement = new Settlement(lease, ack, count++);
        unconfirmed.add(settlement);
        gathered.add(settlement);
    }

    private synchronized void startRound() {
        if (!sending && !due.isEmpty()) {
            sending = true;
            var unused = CompletableFuture.runAsync(this::sendRound, connection.callbacks);
        }
    }

    private void sendRound() {
        List<Settlement> round;
        CompletableFuture<?> streamsClosed;
        synchronized (this) {
            // With exactly-once delivery, Google takes a key's acks only in their order.
            round = due.stream()
                    .sorted(comparingLong(settlement -> settlement.number))
                    .toList();
            due.clear();
            streamsClosed = closingStreams.finished();
        }
        var unused = streamsClosed
                .thenCompose(closed -> CompletableFuture.allOf(send(round, true), send(round, false)))
                .whenComplete((done, failure) -> {
                    synchronized (this) {
                        sending = false;
                        startRound();
                    }
                });
    }

    private CompletableFuture<?> send(List<Settlement> round, boolean acks) {
        return inRequests(
                round.stream().filter(settlement -> settlement.ack == acks).toList(), request -> {
                    List<String> ids = Lists.transform(request, settlement -> settlement.ackId);
                    Duration timeout = FIRST_TIMEOUT.multipliedBy(growth(request));
                    return AckResults.of(acks ? acknowledge(ids, timeout) : modify(ids, 0, timeout))
                            .thenAccept(
                                    results -> answered(request, results).forEach(done -> done.ended.complete(true)));
                });
    }

    /** Returns those that need no other try. */
    private synchronized List<Settlement> answered(List<Settlement> request, AckResults results) {
        boolean retryIsScheduled = !failed.isEmpty();
        List<Settlement> ended = new ArrayList<>();
        for (Settlement settlement : request) {
            AckResults.Result result = results.of(settlement.ackId);
            if (result == AckResults.Result.TRANSIENT_FAILURE && hasTimeLeft(settlement)) {
                settlement.failures++;
                failed.add(settlement);
                continue;
            }
            // A nack that fails only leaves its message to come when the lease ends.
            if (result != AckResults.Result.SUCCESS && settlement.ack) {
                warn(results.explanation());
            }
            unconfirmed.remove(settlement);
            ended.add(settlement);
        }
        if (!retryIsScheduled && !failed.isEmpty()) {
            CompletableFuture.delayedExecutor(
                            FIRST_RETRY_MILLIS * growth(failed), TimeUnit.MILLISECONDS, connection.callbacks)
                    .execute(this::retry);
        }
        return ended;
    }

    private synchronized void retry() {
        due.addAll(failed);
        failed.clear();
        startRound();
    }

    private boolean hasTimeLeft(Settlement settlement) {
        return !connection.isClosed()
                && System.nanoTime() - settlement.madeNanos
                        < connection.address.timeout().toNanos();
    }

    private static int growth(List<Settlement> settlements) {
        int failures = settlements.stream()
                .mapToInt(settlement -> settlement.failures)
                .max()
                .orElse(0);
        return 1 << Math.min(failures, MAX_DOUBLINGS);
    }

    private CompletableFuture<Empty> acknowledge(List<String> ackIds, Duration timeout) {
        return connection.callOnce(
                connection.subscriber.acknowledgeCallable(),
                timeout,
                AcknowledgeRequest.newBuilder()
                        .setSubscription(subscription)
                        .addAllAckIds(ackIds)
                        .build());
    }

    private CompletableFuture<Empty> modify(List<String> ackIds, int seconds, Duration timeout) {
        return connection.callOnce(
                connection.subscriber.modifyAckDeadlineCallable(),
                timeout,
                ModifyAckDeadlineRequest.newBuilder()
                        .setSubscription(subscription)
                        .addAllAckIds(ackIds)
                        .setAckDeadlineSeconds(seconds)
                        .build());
    }

    private void warn(String why) {
        if (System.nanoTime() - quietUntilNanos >= 0) {
            quietUntilNanos = System.nanoTime() + WARNING_INTERVAL_NANOS;
            LOG.warn("Messages of {} may be delivered again, because their acks failed: {}", subscription, why);
        }
    }

    private static <T> CompletableFuture<?> inRequests(List<T> items, Function<List<T>, CompletableFuture<?>> call) {
        return CompletableFuture.allOf(
                Lists.partition(items, MAX_IDS).stream().map(call).toArray(CompletableFuture<?>[]::new));
    }
}

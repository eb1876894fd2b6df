package dev.serai.remote;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.Lists;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.pubsub.v1.ReceivedMessage;
import com.google.pubsub.v1.StreamingPullResponse;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.internal.deduplication.DeduplicationClaims;
import dev.serai.broker.internal.deduplication.DeduplicationKey;
import dev.serai.broker.internal.rules.DeliveryPolicy;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * All that the server has lent this process from one subscription, from its arrival until it is acked or nacked. Its
 * {@link Inbox}'s lock guards it.
 *
 * <p>Google charges an attempt for a nack not only to the message, but to all that is outstanding behind it in its
 * ordering key. So where attempts lead to a dead-letter topic, a keyed message that fails keeps its lease, and is retried
 * in this process.
 */
final class Leases {

    /** Bounds the memory of counting attempts where the server does not. */
    private static final int MAX_COUNTED = 10_000;

    private static final int LEAST_SECONDS = 10;

    /** Google's clients use this until they know better, and always with exactly-once delivery. */
    private static final int CAUTIOUS_SECONDS = 60;

    /** A lease's wait in this process, after a failure or a release. */
    private record Backoff(long until, boolean failed) {}

    private final Settlements settlements;

    private final boolean google;
    private final Set<Lease> all = new LinkedHashSet<>();
    private final Map<Lease.Identity, Lease> latest = new HashMap<>();
    private final Lineup lineup = new Lineup();
    private final DeduplicationClaims<Lease> claims;
    private final Map<Lease, Backoff> backoffs = new LinkedHashMap<>();
    private final ChargedKeys chargedKeys = new ChargedKeys();
    private final Fences fences;
    private final Cache<Lease.Identity, Integer> failures =
            CacheBuilder.newBuilder().maximumSize(MAX_COUNTED).build();

    private Subscription settings = Subscription.getDefaultInstance();
    private boolean countsAttempts;
    private long responses;
    private long bytes;

    Leases(Settlements settlements, DeduplicationClaims<Lease> claims, boolean google) {
        this.settlements = settlements;
        this.claims = claims;
        this.google = google;
        fences = new Fences(settlements::nack);
    }

    /** The settings are empty if the credentials may not read them. */
    void configure(Subscription settings) {
        this.settings = settings;
    }

    /** How long a lease lasts unless it is renewed. */
    int seconds() {
        int given = settings.getAckDeadlineSeconds();
        return Math.max(
                given, given == 0 || settings.getEnableExactlyOnceDelivery() ? CAUTIOUS_SECONDS : LEAST_SECONDS);
    }

    long millis() {
        return seconds() * 1_000L;
    }

    int count() {
        return all.size();
    }

    long bytes() {
        return bytes;
    }

    List<Lease> snapshot() {
        return List.copyOf(all);
    }

    boolean holds(Lease lease) {
        return all.contains(lease);
    }

    boolean hasReady() {
        return lineup.hasReady();
    }

    Lease take() {
        return lineup.take();
    }

    boolean isLastAttempt(Lease lease) {
        return lease.reportedAttempt > 0 && isLast(lease.attempt);
    }

    /** Whether the server counts this delivery as the last attempt, or the one before it. */
    boolean isNearServersLimit(Lease lease) {
        return lease.reportedAttempt > 0 && isLast(lease.reportedAttempt + 1);
    }

    /** Whether the server has a dead-letter policy for this message that could not be read. */
    boolean hasUnknownPolicy(Lease lease) {
        return lease.reportedAttempt > 0 && !settings.hasDeadLetterPolicy();
    }

    /** Whether a nack brings a message nearer to a dead-letter topic, as the latest to arrive has shown. */
    boolean countsAttempts() {
        return countsAttempts;
    }

    /** Whether a stream should hold one message at most. */
    boolean needsSinglePulls() {
        return !chargedKeys.isEmpty();
    }

    /** Those that wait in this process for another attempt, and those behind them. */
    List<Lease> awaitingRetry() {
        return backoffs.entrySet().stream()
                .filter(backoff -> backoff.getValue().failed())
                .flatMap(backoff -> runFrom(backoff.getKey()).stream())
                .toList();
    }

    /** The lease that this process already has on a message. */
    @Nullable
    Lease earlier(ReceivedMessage received) {
        return latest.get(Lease.identityOf(received.getMessage()));
    }

    /**
     * Takes in a response, and returns the leases that the server must {@linkplain #confirm confirm} before they start.
     * With exactly-once delivery, one that lapsed on its way may be another process's by now.
     */
    List<Lease> add(StreamingPullResponse response, PullStream stream, long now) {
        boolean ordered = settings.getEnableMessageOrdering()
                || response.getSubscriptionProperties().getMessageOrderingEnabled();
        List<Lease> unconfirmed = new ArrayList<>();
        responses++;
        for (ReceivedMessage received : response.getReceivedMessagesList()) {
            Lease lease = new Lease(received, stream, attemptOf(received), ordered, responses);
            countsAttempts = lease.reportedAttempt > 0;
            Lease earlier = latest.get(lease.identity);
            if (earlier != null && carriesOn(earlier)) {
                earlier.ackId = lease.ackId;
                lease = earlier;
            } else if (fences.admits(lease)) {
                if (response.getSubscriptionProperties().getExactlyOnceDeliveryEnabled()) {
                    lease.awaitsReceipt = true;
                    lease.deferred = true;
                    unconfirmed.add(lease);
                }
                all.add(lease);
                latest.put(lease.identity, lease);
                bytes += lease.size;
                lineup.add(lease);
            }
            lease.expiresAt = now + stream.leaseMillis;
            lease.renewAt = now + stream.leaseMillis / 2;
        }
        return unconfirmed;
    }

    /** The server has renewed a lease. */
    void confirm(Lease lease, long until) {
        lease.expiresAt = Math.max(lease.expiresAt, until);
        if (lease.awaitsReceipt && holds(lease)) {
            lease.awaitsReceipt = false;
            lineup.endDeferral(lease);
        }
    }

    /** Tells whether the lease has the key. If not, it now waits for the one that has. */
    boolean claim(Lease lease, DeduplicationKey key) {
        boolean claimed = claims.tryClaim(lease, key);
        if (!claimed) {
            claims.addDuplicate(lease, key);
        }
        return claimed;
    }

    /** Acks a message, and the twins that waited for it. */
    void ack(Lease lease, boolean processed, long now) {
        if (!holds(lease)) {
            return;
        }
        // The key is stored before the server answers, because it must guard against a lost ack too.
        List<Lease> twins = claims.release(lease, processed);
        drop(lease);
        failures.invalidate(lease.identity);
        chargedKeys.acked(lease, now);
        settlements.ack(lease);
        twins.forEach(twin -> ack(twin, false, now));
    }

    /** Has a message that failed come again: from this process if a nack would charge others, else from the server. */
    void fail(Lease lease, long now) {
        if (chargesItsKey(lease) && settings.hasDeadLetterPolicy() && !chargedKeys.contains(lease.key)) {
            retry(lease, now);
        } else {
            nack(lease, now);
        }
    }

    /** Starts a message that failed again in this process, after its subscription's backoff. */
    void retry(Lease lease, long now) {
        if (holds(lease)) {
            failures.put(lease.identity, lease.attempt);
            long wait = DeliveryPolicy.of(settings).backoffMillis(lease.attempt);
            lease.attempt++;
            lease.releases = 0;
            putBack(lease, now, wait, true);
        }
    }

    /** Retries a message whose dead letter cannot be stored now. */
    void withhold(Lease lease, long now) {
        lease.withheld = isNearServersLimit(lease);
        retry(lease, now);
    }

    /** Nacks a message that failed, and those of its key behind it, which the server sends again after it. */
    void nack(Lease lease, long now) {
        if (!holds(lease)) {
            return;
        }
        failures.put(lease.identity, lease.attempt);
        List<Lease> run = handBack(lease);
        if (chargesItsKey(lease)) {
            chargedKeys.nacked(run, now);
        }
        // After a last attempt the message does not come again, and Pub/Sub promises no order.
        if (google && !lease.key.isEmpty() && lease.stream.mayBringMore() && !isLast(lease.reportedAttempt)) {
            fences.raise(run, now + LEAST_SECONDS * 1_000L);
        }
    }

    /** Lets a message start again in this process, which the server need not hear of. */
    void release(Lease lease, long now) {
        if (holds(lease)) {
            putBack(lease, now, DeliveryPolicy.defaultBackoffMillis(++lease.releases), false);
        }
    }

    /** Nacks all that no consumer has taken, except what is withheld. */
    void handBackWaiting() {
        fences.lower(Long.MAX_VALUE);
        for (Lease lease : snapshot()) {
            if (!lease.taken && holds(lease) && !lease.withheld) {
                handBack(lease);
            }
        }
    }

    /** Ends the waits that are over, and forgets what the server has taken back meanwhile. */
    void tick(long now) {
        fences.lower(now);
        chargedKeys.forgetIdle(now);
        snapshot().stream().filter(lease -> lease.expiresAt <= now).forEach(this::dropUnlessTaken);
        backoffs.entrySet().removeIf(backoff -> {
            boolean over = backoff.getValue().until() <= now;
            if (over) {
                lineup.endDeferral(backoff.getKey());
            }
            return over;
        });
    }

    /** Forgets a lease that has ended, since the server may have lent its message to another. */
    void dropUnlessTaken(Lease lease) {
        if (!lease.taken && holds(lease)) {
            dropRun(lease);
        }
    }

    void dropAll() {
        Lists.reverse(snapshot()).forEach(this::drop);
        failures.invalidateAll();
    }

    private boolean isLast(int attempt) {
        return settings.hasDeadLetterPolicy()
                && attempt >= settings.getDeadLetterPolicy().getMaxDeliveryAttempts();
    }

    private boolean chargesItsKey(Lease lease) {
        return google && !lease.key.isEmpty() && lease.reportedAttempt > 0;
    }

    /** Pub/Sub counts attempts only with a dead-letter policy, and Google forgets them after about two idle minutes. */
    private int attemptOf(ReceivedMessage received) {
        Integer failed = failures.getIfPresent(Lease.identityOf(received.getMessage()));
        int counted = failed == null ? 1 : failed + 1;
        int reported = received.getDeliveryAttempt();
        return google || reported == 0 ? Math.max(counted, reported) : reported;
    }

    private void putBack(Lease lease, long now, long waitMillis, boolean failed) {
        if (waitMillis > 0) {
            lease.deferred = true;
            backoffs.put(lease, new Backoff(now + waitMillis, failed));
        }
        putBack(lease);
    }

    private void putBack(Lease lease) {
        if (holds(lease)) {
            lineup.putBack(lease);
            claims.release(lease, false).forEach(this::putBack);
        }
    }

    /**
     * A message has come again, as after a restart of the server, so its earlier lease is void and so is the rest of
     * that run. Tells whether the work on the earlier one can stand for the new. It cannot if the replay began further
     * back, for then the key must end on this message.
     */
    private boolean carriesOn(Lease earlier) {
        lineup.behind(earlier).stream()
                .filter(other -> other.response < responses)
                .forEach(this::drop);
        if (!earlier.taken) {
            drop(earlier);
            return false;
        }
        return lineup.behind(earlier).isEmpty();
    }

    @CanIgnoreReturnValue
    private List<Lease> handBack(Lease first) {
        List<Lease> run = dropRun(first);
        run.forEach(settlements::nack);
        return run;
    }

    @CanIgnoreReturnValue
    private List<Lease> dropRun(Lease first) {
        List<Lease> run = runFrom(first);
        Lists.reverse(run).forEach(this::drop);
        return run;
    }

    private List<Lease> runFrom(Lease first) {
        List<Lease> run = new ArrayList<>(List.of(first));
        run.addAll(lineup.behind(first));
        return run;
    }

    private void drop(Lease lease) {
        if (all.remove(lease)) {
            latest.remove(lease.identity, lease);
            bytes -= lease.size;
            lineup.remove(lease);
            backoffs.remove(lease);
            claims.release(lease, false).forEach(this::putBack);
        }
    }
}

package dev.serai.remote;

import static java.util.Objects.requireNonNull;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Keeps one subscription's leases alive, until their acks are confirmed. Its {@link Inbox}'s lock guards it. */
final class Renewals {

    /** A renewal with no answer by then is sent again, which fits twice into what is left of the shortest lease. */
    private static final long REPEAT_MILLIS = 2_000;

    private final Leases leases;
    private final Settlements settlements;
    private final Consumer<Runnable> underLock;

    Renewals(Leases leases, Settlements settlements, Consumer<Runnable> underLock) {
        this.leases = leases;
        this.settlements = settlements;
        this.underLock = underLock;
    }

    /** Makes every lease due. */
    void hasten() {
        held().forEach(lease -> lease.renewAt = Long.MIN_VALUE);
    }

    /** Renews the leases that are due, and completes once the server has answered. */
    CompletableFuture<?> renewDue(long now) {
        return renew(held().filter(lease -> lease.renewAt <= now).toList(), now);
    }

    CompletableFuture<?> renew(List<Lease> due, long now) {
        Map<String, Lease> asked = new LinkedHashMap<>();
        for (Lease lease : due) {
            lease.renewAt = now + REPEAT_MILLIS;
            asked.put(lease.ackId, lease);
        }
        long millis = leases.millis();
        return settlements.renew(
                List.copyOf(asked.keySet()),
                leases.seconds(),
                (ids, results) -> underLock.accept(
                        () -> ids.forEach(id -> answered(requireNonNull(asked.get(id)), id, results, now, millis))));
    }

    private void answered(Lease lease, String ackId, AckResults results, long askedAt, long millis) {
        if (!lease.ackId.equals(ackId)) {
            return;
        }
        if (results.of(ackId) == AckResults.Result.SUCCESS) {
            leases.confirm(lease, askedAt + millis);
            // Otherwise it has been hastened, or asked for again, meanwhile.
            if (lease.renewAt == askedAt + REPEAT_MILLIS) {
                lease.renewAt = askedAt + millis / 2;
            }
        } else if (results.isVoid(ackId)) {
            lease.renewAt = Long.MAX_VALUE;
            leases.dropUnlessTaken(lease);
        }
    }

    private Stream<Lease> held() {
        return Stream.concat(leases.snapshot().stream(), settlements.unconfirmedAcks().stream());
    }
}

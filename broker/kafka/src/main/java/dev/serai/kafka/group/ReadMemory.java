package dev.serai.kafka.group;

import dev.serai.kafka.fetch.FetchAccount;
import java.time.Duration;
import java.util.Collection;

/**
 * One subscription's use of the memory budget for fetched records. While others need that memory, a page stays for a second,
 * or a few more if it is being delivered quickly. The subscription then drops what its consumers have not taken, and fetches
 * nothing until one of them is idle. So consumers that are slow or stuck keep memory from nobody. For the delivery thread.
 */
final class ReadMemory {

    private static final long MIN_PAGE_MILLIS = 1_000;
    private static final long MAX_PAGE_MILLIS = 5_000;

    private final FetchAccount account;
    private boolean needed;
    private boolean awaited;
    private boolean suspended;
    private boolean isShort;

    ReadMemory(FetchAccount account) {
        this.account = account;
    }

    FetchAccount account() {
        return account;
    }

    /** Whether the subscription may fetch nothing now. */
    boolean isSuspended() {
        return suspended;
    }

    /** Whether a consumer or a call was waiting for the memory of a page at the last {@link #giveBack}. */
    boolean isShort() {
        return isShort;
    }

    /** Whether a consumer stands idle until the budget has room for a page. */
    boolean holdsUpConsumer() {
        return needed && account.isWaiting();
    }

    /** Whether it waits for the memory of a page that no consumer needs yet. Nobody gives way to such a wait. */
    boolean waitsToReadAhead() {
        return !needed && account.isWaiting();
    }

    /**
     * Notes what a dispatch has found, and returns whether the subscription may fetch again from now on.
     *
     * @param idle whether a consumer has asked for a message, and has none
     * @param waitsForMemory whether that is for lack of memory for the delivery, and not for lack of a message
     */
    boolean dispatched(boolean idle, boolean waitsForMemory) {
        needed = idle && !waitsForMemory;
        awaited = waitsForMemory;
        boolean resumes = suspended && needed;
        suspended &= !needed;
        return resumes;
    }

    /** Drops records if the subscription has more than its share, or if {@code othersWait} for memory. */
    void giveBack(Collection<OwnedPartition> partitions, boolean othersWait) {
        isShort = othersWait;
        if (!othersWait && account.excess() == 0) {
            return;
        }
        for (OwnedPartition partition : partitions) {
            if ((othersWait || account.excess() > 0) && partition.reader().dropRecords(this::hasExpired)) {
                suspended = !needed;
            }
        }
        partitions.forEach(partition -> partition.reader().adjustFetches());
    }

    /** An idle consumer's next message gets the longest time, if it lacks only the memory for its delivery. */
    private boolean hasExpired(Duration age, double fractionDone) {
        return age.toMillis() > Math.max(MIN_PAGE_MILLIS, Math.round(MAX_PAGE_MILLIS * (awaited ? 1 : fractionDone)));
    }
}

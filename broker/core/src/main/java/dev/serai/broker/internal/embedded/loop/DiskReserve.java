package dev.serai.broker.internal.embedded.loop;

import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.admin.BrokerHealth;
import dev.serai.broker.internal.embedded.store.Store;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Refuses publishes while the disk is nearly full, so that there is space for the acks and compactions that free it.
 */
public final class DiskReserve {

    private static final Logger LOG = LoggerFactory.getLogger(DiskReserve.class);

    /** Covers a flush of every memtable, and a compaction beside it. */
    public static final long RESERVE_BYTES = 256L << 20;

    private static final long BYTES_BETWEEN_CHECKS = 8 << 20;

    private static final BrokerHealth UP = new BrokerHealth(BrokerHealth.State.UP, "The broker is up.");
    private static final BrokerHealth LOW = new BrokerHealth(
            BrokerHealth.State.REFUSING_PUBLISHES,
            "The data directory's disk has less than " + (RESERVE_BYTES >> 20)
                    + " MiB free, so publishes are refused until consumers catch up or space is freed.");

    private final Store store;
    private volatile boolean low;
    private long bytesSinceCheck;

    DiskReserve(Store store) {
        this.store = store;
        check();
    }

    void admit(long bytes) {
        bytesSinceCheck += bytes;
        if (low || bytesSinceCheck >= BYTES_BETWEEN_CHECKS) {
            check();
        }
        if (low) {
            throw new BrokerException(Code.RESOURCE_EXHAUSTED, LOW.detail());
        }
    }

    void check() {
        bytesSinceCheck = 0;
        boolean wasLow = low;
        low = store.freeBytes() < RESERVE_BYTES;
        if (low && !wasLow) {
            LOG.warn(LOW.detail());
        } else if (wasLow && !low) {
            LOG.info("The disk has room again, and publishes are accepted.");
        }
    }

    /** Safe from any thread. */
    BrokerHealth health() {
        return low ? LOW : UP;
    }
}

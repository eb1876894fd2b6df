package dev.serai.broker.internal.embedded.admin;

import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.embedded.log.ReadQuota;
import org.jspecify.annotations.Nullable;

/**
 * A call that may read too much for one round. The engine runs it in steps, each as part of a round, and answers once the
 * last step is written. The first step comes once all that was called before is written. A job ends with its engine.
 */
public interface StepwiseJob {

    /** The subscription whose later commands wait until it has ended, or null. It also waits for earlier such jobs. */
    @Nullable
    String heldSubscription();

    /**
     * Works until the quota is used up, and returns whether it is done.
     *
     * @throws BrokerException to end as a failure
     */
    boolean step(ReadQuota quota);
}

/** One partition of a subscription: its leases, the runs of its ordering keys, and its dead letters. */
@NullMarked
package dev.serai.broker.internal.delivery.partition;

import org.jspecify.annotations.NullMarked;

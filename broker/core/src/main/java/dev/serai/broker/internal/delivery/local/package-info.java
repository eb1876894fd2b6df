/** Consumers in the broker's own JVM: their prefetch queue, and the leases that the broker extends for them. */
@NullMarked
package dev.serai.broker.internal.delivery.local;

import org.jspecify.annotations.NullMarked;

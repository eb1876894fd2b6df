/** How a backend that runs the delivery rules hands leases to consumers in its own JVM. */
@NullMarked
package dev.serai.broker.internal.delivery.prefetch;

import org.jspecify.annotations.NullMarked;

/** Internal: how a backend that runs the delivery rules hands leases to consumers in its own JVM. */
@NullMarked
package dev.serai.broker.delivery;

import org.jspecify.annotations.NullMarked;

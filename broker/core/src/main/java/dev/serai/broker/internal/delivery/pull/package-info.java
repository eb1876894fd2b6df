/** Clients in other processes: their pull streams and ack ids. */
@NullMarked
package dev.serai.broker.internal.delivery.pull;

import org.jspecify.annotations.NullMarked;

/** The delivery rules of one subscription, as a state machine with no I/O, threads or clock. */
@NullMarked
package dev.serai.broker.internal.delivery.state;

import org.jspecify.annotations.NullMarked;

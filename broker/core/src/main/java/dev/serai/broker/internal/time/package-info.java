/** Readings of the broker's clock, and alarms. */
@NullMarked
package dev.serai.broker.internal.time;

import org.jspecify.annotations.NullMarked;

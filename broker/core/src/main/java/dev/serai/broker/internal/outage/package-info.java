/** Pausing while something else is down, and probing until it is back. It has no I/O and no threads. */
@NullMarked
package dev.serai.broker.internal.outage;

import org.jspecify.annotations.NullMarked;

/** The one budget out of which a process holds messages in memory. */
@NullMarked
package dev.serai.broker.internal.memory;

import org.jspecify.annotations.NullMarked;

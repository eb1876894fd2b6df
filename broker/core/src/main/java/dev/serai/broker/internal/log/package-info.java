/** Keeps the log bounded when a failure repeats. */
@NullMarked
package dev.serai.broker.internal.log;

import org.jspecify.annotations.NullMarked;

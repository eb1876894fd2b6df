/** The engine's thread, which runs commands in rounds and ends each round in one atomic write. */
@NullMarked
package dev.serai.broker.internal.embedded.loop;

import org.jspecify.annotations.NullMarked;

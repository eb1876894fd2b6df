/** A topic's messages, stored once, in chunks. */
@NullMarked
package dev.serai.broker.internal.embedded.log;

import org.jspecify.annotations.NullMarked;

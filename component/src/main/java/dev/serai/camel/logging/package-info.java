/** Keeps Camel's own log bounded when a route fails on many messages. */
@NullMarked
package dev.serai.camel.logging;

import org.jspecify.annotations.NullMarked;

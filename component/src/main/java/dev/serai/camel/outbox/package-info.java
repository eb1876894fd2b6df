/** The {@code outbox} option: a table that commits with the application's transaction, and the relay that empties it. */
@NullMarked
package dev.serai.camel.outbox;

import org.jspecify.annotations.NullMarked;

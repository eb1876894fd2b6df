/** Deduplication of deliveries by a key that the consumer chooses, for the backends that support it. */
@NullMarked
package dev.serai.broker.internal.deduplication;

import org.jspecify.annotations.NullMarked;

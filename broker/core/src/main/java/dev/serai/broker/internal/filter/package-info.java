/** Pub/Sub's language for choosing messages by their attributes. */
@NullMarked
package dev.serai.broker.internal.filter;

import org.jspecify.annotations.NullMarked;

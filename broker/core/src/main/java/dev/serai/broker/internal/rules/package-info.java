/** Pub/Sub's names, limits and defaults: one validator for every way in. */
@NullMarked
package dev.serai.broker.internal.rules;

import org.jspecify.annotations.NullMarked;

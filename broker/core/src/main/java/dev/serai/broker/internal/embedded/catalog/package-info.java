/** The topics, subscriptions and snapshots in the running engine, and their records in the store. */
@NullMarked
package dev.serai.broker.internal.embedded.catalog;

import org.jspecify.annotations.NullMarked;

/** The sorted key-value store under the engine, its key layout and its data directory. */
@NullMarked
package dev.serai.broker.internal.embedded.store;

import org.jspecify.annotations.NullMarked;

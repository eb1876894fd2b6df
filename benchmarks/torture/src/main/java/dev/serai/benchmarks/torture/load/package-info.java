/** A mixed load for any {@link dev.serai.broker.Broker}, which records all that it does. */
@NullMarked
package dev.serai.benchmarks.torture.load;

import org.jspecify.annotations.NullMarked;

/** How a backend keeps the promises of {@link dev.serai.broker.Broker} about threads and memory. */
@NullMarked
package dev.serai.broker.internal.concurrent;

import org.jspecify.annotations.NullMarked;

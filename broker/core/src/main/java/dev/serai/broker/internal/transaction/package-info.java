/** What the backends share of a {@link dev.serai.broker.Transaction}: how it holds its writes until the commit. */
@NullMarked
package dev.serai.broker.internal.transaction;

import org.jspecify.annotations.NullMarked;

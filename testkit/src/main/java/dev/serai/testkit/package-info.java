/** Tests for routes that use {@code pubsub:}. Start at {@link dev.serai.testkit.PubsubTest}. */
@NullMarked
package dev.serai.testkit;

import org.jspecify.annotations.NullMarked;

/** Ends the process of {@code serai run} when it can no longer do its work. */
@NullMarked
package dev.serai.app.failure;

import org.jspecify.annotations.NullMarked;

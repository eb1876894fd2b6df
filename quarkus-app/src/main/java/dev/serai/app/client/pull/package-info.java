/** {@code serai pull}. */
@NullMarked
package dev.serai.app.client.pull;

import org.jspecify.annotations.NullMarked;

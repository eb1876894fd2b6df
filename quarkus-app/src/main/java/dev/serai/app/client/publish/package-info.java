/** {@code serai publish}. */
@NullMarked
package dev.serai.app.client.publish;

import org.jspecify.annotations.NullMarked;

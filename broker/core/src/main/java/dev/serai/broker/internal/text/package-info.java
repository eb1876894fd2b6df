/** Helpers for the text that users read. */
@NullMarked
package dev.serai.broker.internal.text;

import org.jspecify.annotations.NullMarked;

/** The rules by which every backend expires messages. */
@NullMarked
package dev.serai.broker.internal.retention;

import org.jspecify.annotations.NullMarked;

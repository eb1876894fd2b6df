/** Messages in their stored form, and their ids. */
@NullMarked
package dev.serai.broker.internal.message;

import org.jspecify.annotations.NullMarked;

/** Helpers for calls that block or end later. */
@NullMarked
package dev.serai.kafka.concurrent;

import org.jspecify.annotations.NullMarked;

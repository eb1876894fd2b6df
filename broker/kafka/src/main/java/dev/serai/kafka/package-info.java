/** The {@code kafka:} backend. Applications call nothing here: they add this module, and give a {@code kafka://} URI. */
@NullMarked
package dev.serai.kafka;

import org.jspecify.annotations.NullMarked;

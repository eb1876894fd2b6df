/**
 * The {@code kafka:} backend, of which only the provider is public. {@code docs/architecture.md} gives its protocol, and
 * {@code Node} lists its parts.
 */
@NullMarked
package dev.serai.kafka;

import org.jspecify.annotations.NullMarked;

/**
 * The {@code kafka:} backend. Applications open it by its URI, and call none of its classes. {@code KafkaNode} builds
 * its parts, and {@code docs/architecture.md} gives its protocol.
 */
@NullMarked
package dev.serai.kafka;

import org.jspecify.annotations.NullMarked;

/** Checks messages and dead letters, and appends them to Kafka's topics. */
@NullMarked
package dev.serai.kafka.publish;

import org.jspecify.annotations.NullMarked;

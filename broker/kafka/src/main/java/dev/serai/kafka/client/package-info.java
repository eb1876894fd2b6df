/** Kafka's clients, set up as Serai's guarantees need them. */
@NullMarked
package dev.serai.kafka.client;

import org.jspecify.annotations.NullMarked;

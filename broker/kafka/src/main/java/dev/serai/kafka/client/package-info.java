/** Kafka's clients, set up as Serai's promises need them. */
@NullMarked
package dev.serai.kafka.client;

import org.jspecify.annotations.NullMarked;

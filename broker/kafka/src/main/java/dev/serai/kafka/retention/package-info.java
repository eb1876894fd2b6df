/** Expires old messages, and deletes from Kafka what nothing needs. */
@NullMarked
package dev.serai.kafka.retention;

import org.jspecify.annotations.NullMarked;

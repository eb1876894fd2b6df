/** Reads messages from Kafka for all of a node's subscriptions and reports, within the memory budget. */
@NullMarked
package dev.serai.kafka.fetch;

import org.jspecify.annotations.NullMarked;

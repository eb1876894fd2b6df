/** The topics, subscriptions, snapshots and schemas that all nodes share. */
@NullMarked
package dev.serai.kafka.catalog;

import org.jspecify.annotations.NullMarked;

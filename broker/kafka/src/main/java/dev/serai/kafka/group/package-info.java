/** Runs the delivery runtime on the partitions that a subscription's consumer group gives this node. */
@NullMarked
package dev.serai.kafka.group;

import org.jspecify.annotations.NullMarked;

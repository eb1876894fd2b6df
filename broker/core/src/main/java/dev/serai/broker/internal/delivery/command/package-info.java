/** The ids of partitions and deliveries, and the commands that change a partition. */
@NullMarked
package dev.serai.broker.internal.delivery.command;

import org.jspecify.annotations.NullMarked;

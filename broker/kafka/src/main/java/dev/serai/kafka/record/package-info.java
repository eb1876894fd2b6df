/** The records that Serai keeps in Kafka. Clusters hold them, so their bytes may gain fields at the end, and never change. */
@NullMarked
package dev.serai.kafka.record;

import org.jspecify.annotations.NullMarked;

/** The delivery runtime, which the embedded and the Kafka backend share. */
@NullMarked
package dev.serai.broker.internal.delivery;

import org.jspecify.annotations.NullMarked;

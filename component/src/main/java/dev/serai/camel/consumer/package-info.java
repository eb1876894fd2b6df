/** Reads a subscription for a consumer: its threads, its batches and its deduplication. None of this is API. */
@NullMarked
package dev.serai.camel.consumer;

import org.jspecify.annotations.NullMarked;

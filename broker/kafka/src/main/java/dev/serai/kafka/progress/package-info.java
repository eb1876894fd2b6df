/** The progress of each partition of each subscription, its owner, and the commands that wait for it. */
@NullMarked
package dev.serai.kafka.progress;

import org.jspecify.annotations.NullMarked;

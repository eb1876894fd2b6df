/** What a client of a remote broker stores on its own machine: checkpoints and deduplication keys. */
@NullMarked
package dev.serai.remote.state;

import org.jspecify.annotations.NullMarked;

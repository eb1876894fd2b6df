/** Publishing to the server, in batches that keep the order of each ordering key. */
@NullMarked
package dev.serai.remote.publish;

import org.jspecify.annotations.NullMarked;

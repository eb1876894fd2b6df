/** Turns Pub/Sub's messages into Camel's, and back. None of this is API. */
@NullMarked
package dev.serai.camel.message;

import org.jspecify.annotations.NullMarked;

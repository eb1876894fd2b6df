/** Sends dead letters to the endpoint that {@code deadLetterUri} names. None of this is API. */
@NullMarked
package dev.serai.camel.deadletter;

import org.jspecify.annotations.NullMarked;

/** Applies the options of camel-google-pubsub that choose an account or a server. None of this is API. */
@NullMarked
package dev.serai.camel.google;

import org.jspecify.annotations.NullMarked;

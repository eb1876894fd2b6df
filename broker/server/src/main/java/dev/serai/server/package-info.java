/**
 * Serves a broker to Pub/Sub's own clients. Applications call nothing here: they add this module, and set the Camel
 * component's {@code listen} option.
 */
@NullMarked
package dev.serai.server;

import org.jspecify.annotations.NullMarked;

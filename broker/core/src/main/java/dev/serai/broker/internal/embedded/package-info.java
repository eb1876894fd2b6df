/** The embedded broker, as callers see it. It checks each call on the caller's thread, and passes it to the engine. */
@NullMarked
package dev.serai.broker.internal.embedded;

import org.jspecify.annotations.NullMarked;

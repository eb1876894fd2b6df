/**
 * Push delivery: sends messages to HTTP endpoints, as Pub/Sub does. Start at
 * {@link dev.serai.server.push.PushService}.
 */
@NullMarked
package dev.serai.server.push;

import org.jspecify.annotations.NullMarked;

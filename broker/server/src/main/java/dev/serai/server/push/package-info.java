/** Push delivery: messages posted to HTTP endpoints as Pub/Sub posts them. Start at {@link dev.serai.server.push.PushService}. */
@NullMarked
package dev.serai.server.push;

import org.jspecify.annotations.NullMarked;

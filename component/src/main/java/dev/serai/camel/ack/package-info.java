/**
 * Decides when a message is acked: only once all of its work is known to be done.
 *
 * <p>An exchange that works for a message carries a {@link dev.serai.camel.ack.Scope}, which its copies inherit. Every
 * unit of work is counted from its start to its end as a {@code Work}, every step runs as a {@code Step} that passes on
 * the failures of its copies, and a copy that waits on a queue is counted by a {@code HandOff}. Whatever never reports
 * keeps the message unacked. {@code Patterns} and {@code Destinations} list what can be followed in this way, and
 * anything else is refused.
 *
 * <p>None of this is API.
 */
@NullMarked
package dev.serai.camel.ack;

import org.jspecify.annotations.NullMarked;

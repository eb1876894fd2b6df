/**
 * Decides when a message is acked: only once all of its work is known to be done.
 *
 * <p>An exchange that processes a message carries an {@code AckScope}, which its copies inherit. A {@code WorkScope}
 * counts each unit of work from its start to its end. A {@code StepScope} passes the failures of a step's copies on to
 * its exchange. A {@code QueuedSendScope} counts a copy while it waits on a queue. Work that never reports its end
 * keeps the message unacked.
 *
 * <p>{@code PatternRules} and {@code EndpointRules} say which steps and endpoints can be followed in this way, and
 * {@code RouteChecker} refuses a route that has any other.
 *
 * <p>None of this is API.
 */
@NullMarked
package dev.serai.camel.ack;

import org.jspecify.annotations.NullMarked;

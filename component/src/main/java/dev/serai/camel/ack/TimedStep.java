package dev.serai.camel.ack;

import java.time.Duration;
import org.apache.camel.Exchange;

/**
 * A {@code split}, {@code multicast} or {@code recipientList} with a timeout, after which the route goes on without the
 * rest of the parts. Those that have begun are awaited like any copy. One that has not may never run.
 */
final class TimedStep extends PartsStep {

    private final Duration timeout;
    private final PartCount parts;
    /** Taken before Camel starts its own timer, on the same clock, so no timeout is missed. */
    private final long startNanos = System.nanoTime();

    TimedStep(Scope parent, Duration timeout, PartCount parts) {
        super(parent, false);
        this.timeout = timeout;
        this.parts = parts;
    }

    @Override
    void copyBegan(Exchange copy) {
        parts.add(copy);
    }

    @Override
    void after(Exchange exchange) {
        if (System.nanoTime() - startNanos >= timeout.toNanos() && !parts.allBegan()) {
            abort(exchange, new Failure("a timeout of " + timeout.toMillis() + " ms left parts of it undone"));
        }
    }
}

package dev.serai.testkit;

import dev.serai.camel.ack.StepWrapper;
import java.util.function.Supplier;
import org.apache.camel.AsyncCallback;
import org.apache.camel.CamelContext;
import org.apache.camel.CamelExchangeException;
import org.apache.camel.Exchange;
import org.apache.camel.NamedNode;
import org.apache.camel.Processor;
import org.apache.camel.spi.InterceptStrategy;
import org.jspecify.annotations.Nullable;

/** Brings the {@link Crashes} of a test into the routes: it crashes after a step, and ends the exchanges that were running. */
final class CrashInterceptor implements InterceptStrategy {

    private final Supplier<@Nullable Crashes> crashesOfTest;

    /** The supplier gives null while the context belongs to no test. */
    CrashInterceptor(Supplier<@Nullable Crashes> crashesOfTest) {
        this.crashesOfTest = crashesOfTest;
    }

    @Override
    public Processor wrapProcessorInInterceptors(
            CamelContext context, NamedNode step, Processor target, @Nullable Processor unwrapped) {
        return new StepWrapper(target) {
            @Override
            public boolean process(Exchange exchange, AsyncCallback callback) {
                Crashes crashes = crashesOfTest.get();
                if (crashes == null) {
                    return processor.process(exchange, callback);
                }
                if (Crashes.interrupted(exchange)) {
                    interrupt(exchange);
                    callback.done(true);
                    return true;
                }
                crashes.stepBegins(exchange);
                return processor.process(exchange, doneSync -> {
                    try {
                        crashes.stepEnded(step.getId(), exchange);
                        if (Crashes.interrupted(exchange)) {
                            interrupt(exchange);
                        }
                    } finally {
                        callback.done(doneSync);
                    }
                });
            }
        };
    }

    /** The exception rolls a database transaction back. No error handler may act on it, since a dead process runs none. */
    private static void interrupt(Exchange exchange) {
        exchange.setException(new CamelExchangeException("The test has crashed the process", exchange));
        exchange.getExchangeExtension().setRedeliveryExhausted(true);
    }
}

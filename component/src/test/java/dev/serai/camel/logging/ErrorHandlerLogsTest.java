package dev.serai.camel.logging;

import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.camel.testing.RouteTestSupport;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.apache.camel.Exchange;
import org.apache.camel.LoggingLevel;
import org.apache.camel.builder.LambdaRouteBuilder;
import org.apache.camel.processor.errorhandler.DefaultErrorHandler;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Isolated("It counts log lines")
class ErrorHandlerLogsTest extends RouteTestSupport {
    private static final int MESSAGES = 20;

    /** With a clock that stands still, each message is tried this often before its first backoff. */
    private static final int ATTEMPTS = 5;

    private final Logger handlerLog = Logger.getLogger(DefaultErrorHandler.class.getName());
    private final List<LogRecord> logged = new CopyOnWriteArrayList<>();

    @BeforeEach
    void recordLog() {
        handlerLog.setFilter(line -> {
            logged.add(line);
            return false;
        });
    }

    @AfterEach
    void restoreLog() {
        handlerLog.setFilter(null);
        handlerLog.setLevel(null);
    }

    @ParameterizedTest
    @ValueSource(strings = {"in the route", "in another route", "in a recipient", "with retries", "with onException"})
    void aRouteThatFailsOnEveryMessageLogsOneStackTraceAndACount(String how) throws Exception {
        failAll(routes -> {
            switch (how) {
                case "in another route" -> {
                    routes.from(BILLING).to("direct:charge");
                    routes.from("direct:charge").process(this::fail);
                }
                case "in a recipient" -> {
                    routes.from(BILLING).recipientList(routes.constant("direct:charge"));
                    routes.from("direct:charge")
                            .errorHandler(routes.noErrorHandler())
                            .process(this::fail);
                }
                case "with retries" -> {
                    routes.errorHandler(routes.defaultErrorHandler().redeliveryDelay(0));
                    routes.from(BILLING).process(this::fail);
                }
                case "with onException" -> {
                    routes.onException(IllegalStateException.class).redeliveryDelay(0);
                    routes.from(BILLING).process(this::fail);
                }
                default -> routes.from(BILLING).process(this::fail);
            }
        });

        assertThat(logged).hasSize(2).extracting(LogRecord::getLevel).containsOnly(Level.SEVERE);
        assertThat(logged.get(0).getThrown()).hasMessageStartingWith("No account for order ");
        assertThat(logged.get(1).getThrown()).isNull();
        assertThat(logged.get(1).getMessage())
                .startsWith("Left out " + (seen.size() - 1) + " more line(s) like this: Failed delivery for ")
                .contains("No account for order ");
    }

    @ParameterizedTest
    @ValueSource(strings = {"on the handler", "on onException", "on the logger", "history", "history on onException"})
    void loggingThatTheUserHasSetIsLeftAlone(String where) throws Exception {
        failAll(routes -> {
            switch (where) {
                case "on the handler" ->
                    routes.errorHandler(routes.defaultErrorHandler().retryAttemptedLogLevel(LoggingLevel.WARN));
                case "on onException" ->
                    routes.onException(IllegalStateException.class).logStackTrace(true);
                case "history" ->
                    routes.errorHandler(routes.defaultErrorHandler().logExhaustedMessageHistory(false));
                case "history on onException" ->
                    routes.onException(IllegalStateException.class).logExhaustedMessageHistory(false);
                default -> handlerLog.setLevel(Level.FINE);
            }
            routes.from(BILLING).process(this::fail);
        });

        assertThat(logged).filteredOn(line -> line.getThrown() != null).hasSameSizeAs(seen);
    }

    @Test
    void aRouteThatNoMessageReachesLogsAsBefore() throws Exception {
        start(routes -> {
            routes.from(BILLING).process(record);
            routes.from("direct:other").process(this::fail);
        });

        for (String body : numbers(3)) {
            template().send("direct:other", exchange -> exchange.getIn().setBody(body));
        }

        assertThat(logged).filteredOn(line -> line.getThrown() != null).hasSize(3);
    }

    private void failAll(LambdaRouteBuilder routes) throws Exception {
        start(routes);
        publish(numbers(MESSAGES));
        eventually(() -> seen.size() == MESSAGES * ATTEMPTS);
        camel.stop();
    }

    private void fail(Exchange exchange) {
        seen.add(exchange);
        throw new IllegalStateException("No account for order " + body(exchange));
    }
}

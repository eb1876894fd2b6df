package dev.serai.camel.ack;

import static dev.serai.broker.BrokerException.await;
import static dev.serai.camel.PubsubConstants.RETRY_AFTER;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.serai.broker.admin.PeekedMessage;
import dev.serai.camel.PubsubAcknowledge;
import dev.serai.camel.PubsubConstants;
import dev.serai.camel.testing.BackendTest;
import dev.serai.camel.testing.RouteTestSupport;
import java.io.IOException;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.camel.Exchange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class RetryAfterTest extends RouteTestSupport {

    private static final String FROM = BILLING + "&minimumBackoff=7s&maximumBackoff=7s";
    private static final int BACKOFF = 7;
    private static final int LIMIT = 86_400;

    /** It has the getter of Camel's {@code HttpOperationFailedException}. */
    public static final class Refused extends IOException {
        private static final long serialVersionUID = 1;
        private final transient Map<String, String> responseHeaders;

        Refused(Map<String, String> responseHeaders) {
            this.responseHeaders = responseHeaders;
        }

        public Map<String, String> getResponseHeaders() {
            return responseHeaders;
        }
    }

    static Stream<Arguments> values() {
        return Stream.of(
                arguments("120", 120),
                arguments(120, 120),
                arguments(" 90.0 ", 90),
                arguments("1m30s", 90),
                arguments("2000ms", 2),
                arguments("PT2M", 120),
                arguments(ofSeconds(45), 45),
                arguments("Wed, 04 Mar 2026 05:16:07 GMT", 600),
                arguments("Wednesday, 04-Mar-26 05:16:07 GMT", 600),
                arguments("Wed Mar  4 05:16:07 2026", 600),
                arguments("2026-03-04T06:16:07+01:00", 600),
                arguments(START.plusSeconds(50), 50),
                arguments(START.plusSeconds(50).atZone(ZoneOffset.ofHours(2)), 50),
                arguments(Date.from(START.plusSeconds(50)), 50),
                arguments("9".repeat(400), LIMIT),
                arguments("30d", LIMIT),
                arguments("Fri, 31 Dec 9999 23:59:59 GMT", LIMIT),
                arguments("", BACKOFF),
                arguments("soon", BACKOFF),
                arguments("-5", BACKOFF));
    }

    @ParameterizedTest
    @MethodSource("values")
    void theHeaderTakesSecondsADurationOrATime(Object value, int seconds) throws Exception {
        start(r -> r.from(FROM).process(exchange -> fail(exchange, value)));

        publish("order");

        assertWaits(seconds);
    }

    @Test
    void aDateThatHasPassedMeansAtOnce() throws Exception {
        start(r -> r.from(FROM)
                .process(record)
                .setHeader(RETRY_AFTER, r.constant("Sun, 06 Nov 1994 08:49:37 GMT"))
                .process(RouteTestSupport::failFirstAttempt));

        publish("order");

        assertThat(List.of(attempt(next()), attempt(next()))).containsExactly(1, 2);
    }

    @BackendTest
    void itCanBeSetInOnException() throws Exception {
        start(r -> {
            r.onException(IOException.class)
                    .setHeader(RETRY_AFTER, r.simple("${exception.responseHeaders[Retry-After]}"));
            r.from(FROM).process(record).throwException(new Refused(Map.of("Retry-After", "20")));
        });
        publish("order");
        next();

        assertWaits(20);
        advanceClock(ofSeconds(20));

        assertThat(attempt(next())).isEqualTo(2);
    }

    @Test
    void aResponseWithoutRetryAfterGetsTheBackoff() throws Exception {
        start(r -> {
            r.onException(IOException.class)
                    .setHeader(RETRY_AFTER, r.simple("${exception.responseHeaders[Retry-After]}"));
            r.from(FROM).throwException(new Refused(Map.of()));
        });

        publish("order");

        assertWaits(BACKOFF);
        assertThat(peek().get(0).lastError()).endsWith("Refused");
    }

    @ParameterizedTest
    @ValueSource(strings = {"plain", "shared", "parallel"})
    void ofThePartsThatFailTheLongestWaitCounts(String kind) throws Exception {
        start(r -> {
            r.onException(IOException.class).setHeader(RETRY_AFTER, r.body());
            var split = r.from(FROM).split(r.bodyAs(String.class).tokenize(","));
            if (kind.equals("shared")) {
                split.shareUnitOfWork();
            } else if (kind.equals("parallel")) {
                split.parallelProcessing();
            }
            split.choice()
                    .when(r.body().isEqualTo("900"))
                    .setHeader(RETRY_AFTER, r.body())
                    .otherwise()
                    .throwException(IOException.class, "busy");
        });

        publish("20,60,900,30");

        assertWaits(60);
    }

    @Test
    void itCanBeSetBehindAQueue() throws Exception {
        start(r -> {
            r.from(FROM).to("seda:call");
            r.from("seda:call").process(exchange -> fail(exchange, 40));
        });

        publish("order");

        assertWaits(40);
    }

    @Test
    void itHoldsForARollback() throws Exception {
        start(r -> r.from(FROM).setHeader(RETRY_AFTER, r.constant(40)).markRollbackOnly());

        publish("order");

        assertWaits(40);
    }

    @Test
    void eachItemOfABatchHasItsOwnOrElseTheBatchs() throws Exception {
        start(r -> r.from(FROM + "&batchSize=3&batchTimeout=30s").process(batch -> {
            List<?> items = batch.getMessage().getBody(List.class);
            ((Exchange) items.get(0)).getMessage().setHeader(RETRY_AFTER, 10);
            ((Exchange) items.get(0)).setException(new IOException("busy"));
            ((Exchange) items.get(1)).getMessage().setHeader(RETRY_AFTER, 50);
            fail(batch, 30);
        }));

        publish("a", "b", "c");

        assertWaits(10, 50, 30);
    }

    @Test
    void itHoldsForAPolledMessage() throws Exception {
        subscribe("billing", "orders");
        start(r -> r.from("direct:poll").pollEnrich("pubsub:billing").process(exchange -> fail(exchange, 40)));
        publish("order");

        template().send("direct:poll", exchange -> {});

        assertWaits(40);
    }

    @Test
    void aManualNackCanHaveADelay() throws Exception {
        start(r -> r.from(FROM + "&ackMode=NONE").process(exchange -> exchange.getMessage()
                .getHeader(PubsubConstants.ACKNOWLEDGE, PubsubAcknowledge.class)
                .nack("busy", ofSeconds(25))));

        publish("order");

        assertWaits(25);
    }

    private static void fail(Exchange exchange, Object retryAfter) throws IOException {
        exchange.getMessage().setHeader(RETRY_AFTER, retryAfter);
        throw new IOException("busy");
    }

    private void assertWaits(Integer... seconds) {
        eventually(() -> peek().stream().allMatch(message -> message.nextAttempt() != null));
        assertThat(peek())
                .extracting(message ->
                        (int) Duration.between(START, message.nextAttempt()).toSeconds())
                .containsExactly(seconds);
    }

    private List<PeekedMessage> peek() {
        return await(broker.admin().peek(subscription("billing"), 10));
    }
}

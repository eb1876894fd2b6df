package dev.serai.camel.ack;

import java.util.Objects;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangePropertyKey;
import org.apache.camel.SafeCopyProperty;
import org.jspecify.annotations.Nullable;

/**
 * Watches the send of one exchange to Camel's own {@code deadLetterChannel}. If that send fails, Camel by default
 * clears the exception and completes the exchange, so the message would be acked with no copy of it left anywhere.
 */
final class DeadLetterChannelSend implements SafeCopyProperty {

    private static final String PROPERTY = "CamelPubsubDeadLetterChannelSend";

    private final Exchange exchange;
    /** The latest caught exception that is known not to be a failure of the channel. */
    private @Nullable Throwable lastHarmlessException;

    private boolean lastSendFailed;

    private DeadLetterChannelSend(Exchange exchange) {
        this.exchange = exchange;
    }

    static void begin(Exchange exchange) {
        DeadLetterChannelSend send = of(exchange);
        if (send == null) {
            send = new DeadLetterChannelSend(exchange);
            exchange.getExchangeExtension().setSafeCopyProperty(PROPERTY, send);
        }
        send.lastHarmlessException = caught(exchange);
        send.lastSendFailed = false;
    }

    static void sending(Exchange exchange) {
        DeadLetterChannelSend send = of(exchange);
        if (send != null) {
            // Camel sends no event after a producer throws, so the send counts as failed until sent() is called.
            send.lastSendFailed = true;
        }
    }

    static void sent(Exchange exchange) {
        DeadLetterChannelSend send = of(exchange);
        if (send != null) {
            send.lastSendFailed = exchange.isFailed();
            if (!send.lastSendFailed) {
                // A route behind the channel may have caught an exception of its own, which is no failure.
                send.lastHarmlessException = caught(exchange);
            }
        }
    }

    static void end(AckScope scope, Exchange exchange) {
        DeadLetterChannelSend send = of(exchange);
        Throwable latest = caught(exchange);
        if (send == null || latest == null || exchange.isFailed()) {
            return;
        }
        if (send.lastSendFailed || !Objects.equals(latest, send.lastHarmlessException)) {
            // The failure has no exception, because the channel and not the message caused it, so deadLetterOn must not
            // apply.
            ExchangeFailure ofChannel = ExchangeFailure.of(latest);
            scope.fail(ofChannel.asCauseOf("its dead letter channel failed with " + ofChannel.description()));
        }
    }

    @Override
    public SafeCopyProperty safeCopy() {
        return this;
    }

    private static @Nullable DeadLetterChannelSend of(Exchange exchange) {
        Object send = exchange.getExchangeExtension().getSafeCopyProperty(PROPERTY, Object.class);
        return send instanceof DeadLetterChannelSend found && found.exchange.equals(exchange) ? found : null;
    }

    private static @Nullable Throwable caught(Exchange exchange) {
        return exchange.getProperty(ExchangePropertyKey.EXCEPTION_CAUGHT, Throwable.class);
    }
}

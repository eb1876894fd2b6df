package dev.serai.camel.message;

import com.google.protobuf.Timestamp;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.DeadLetterAttributes;
import dev.serai.broker.Delivery;
import dev.serai.camel.PubsubConstants;
import java.time.Instant;
import java.util.Map;
import org.apache.camel.Exchange;
import org.apache.camel.support.DefaultMessage;
import org.jspecify.annotations.Nullable;

/** A delivery as a Camel message. Its headers are made at first use, so a route that reads none pays for none. */
public final class InboundMessage extends DefaultMessage {

    /**
     * What the messages of one consumer have in common.
     *
     * @param subscription the id of the subscription that they come from
     * @param filter which attributes must not become headers
     * @param reasonOnly whether only the attributes that explain a dead letter become headers
     */
    public record Source(String subscription, PubsubHeaderFilterStrategy filter, boolean reasonOnly) {}

    private final Source source;
    private final Delivery delivery;
    private final @Nullable Object acknowledge;

    /** Creates the message for an exchange, with the handle that settles it if the route is to do that. */
    public InboundMessage(Exchange exchange, Source source, Delivery delivery, @Nullable Object acknowledge) {
        super(exchange);
        this.source = source;
        this.delivery = delivery;
        this.acknowledge = acknowledge;
        setMessageId(delivery.messageId());
        setBody(delivery.data());
    }

    @Override
    protected boolean isPopulateHeadersSupported() {
        return true;
    }

    @Override
    protected void populateInitialHeaders(Map<String, Object> headers) {
        PubsubMessage message = delivery.message();
        ReceivedAttributes attributes = copyAttributes(message, headers);
        Timestamp time = message.getPublishTime();
        Instant published = PubsubConverter.toInstant(time);

        headers.put(Exchange.MESSAGE_TIMESTAMP, published.toEpochMilli());
        headers.put(PubsubConstants.MESSAGE_ID, message.getMessageId());
        headers.put(PubsubConstants.PUBLISH_TIME, published);
        headers.put(PubsubConstants.DELIVERY_ATTEMPT, delivery.attempt());
        headers.put(PubsubConstants.ATTRIBUTES, attributes);
        headers.put(PubsubConstants.SUBSCRIPTION, source.subscription());
        headers.put(GoogleHeaders.MESSAGE_ID, message.getMessageId());
        headers.put(GoogleHeaders.PUBLISH_TIME, time);
        headers.put(GoogleHeaders.DELIVERY_ATTEMPT, delivery.attempt());
        headers.put(GoogleHeaders.ATTRIBUTES, attributes);
        if (!message.getOrderingKey().isEmpty()) {
            headers.put(PubsubConstants.ORDERING_KEY, message.getOrderingKey());
        }
        if (acknowledge != null) {
            headers.put(PubsubConstants.ACKNOWLEDGE, acknowledge);
            headers.put(GoogleHeaders.ACKNOWLEDGE, acknowledge);
        }
    }

    private ReceivedAttributes copyAttributes(PubsubMessage message, Map<String, Object> headers) {
        Map<String, String> attributes = message.getAttributesMap();
        ReceivedAttributes received = new ReceivedAttributes(message, source.filter());
        attributes.forEach((key, value) -> {
            if (source.filter().applyFilterToExternalHeaders(key, value, getExchange())) {
                return;
            }
            if (source.reasonOnly() && !key.startsWith(DeadLetterAttributes.PREFIX)) {
                received.addHeaderless(key, value, null);
                return;
            }
            // Keys that differ only in letter case are one header, which the first of them gets.
            Object taken = headers.putIfAbsent(key, value);
            if (taken != null) {
                received.addHeaderless(key, value, taken);
            }
        });
        if (!source.reasonOnly()) {
            TraceContext.toHeaders(attributes, headers, source.filter(), getExchange());
        }
        return received;
    }
}

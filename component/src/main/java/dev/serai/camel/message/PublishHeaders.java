package dev.serai.camel.message;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.Broker;
import dev.serai.broker.Capability;
import dev.serai.broker.PublishAttributes;
import dev.serai.broker.internal.rules.PublishOptions;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import java.util.function.Supplier;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.jspecify.annotations.Nullable;

/** Turns the headers that delay or deduplicate a publish, and a producer's delay, into {@link PublishAttributes}. */
public final class PublishHeaders {

    private final Supplier<Broker> broker;
    private final @Nullable Duration delay;

    /** Creates the mapping for one producer. */
    public PublishHeaders(Supplier<Broker> broker, @Nullable Duration delay) {
        this.broker = broker;
        this.delay = delay;
    }

    /** Refuses a delay that the broker cannot honour. */
    public void checkDelay() {
        if (delay != null) {
            checkArgument(
                    !delay.isNegative() && delay.compareTo(PublishAttributes.MAX_DELAY) <= 0,
                    "delay must be from 0 to %s days",
                    PublishAttributes.MAX_DELAY.toDays());
            if (!broker.get().supports(Capability.DELAYED_DELIVERY)) {
                throw PublishOptions.unsupported("delay a message", "the option delay");
            }
        }
    }

    /**
     * Adds the attributes to the messages that were made of an exchange. It checks them as the broker will, since a
     * transaction or an outbox may pass them on when the route can no longer be told.
     */
    public List<PubsubMessage> addTo(List<PubsubMessage> batch, Exchange exchange) {
        Message outer = exchange.getMessage();
        List<PubsubMessage> result = new ArrayList<>(batch.size());
        if (outer.getBody() instanceof List<?> elements) {
            for (Object element : elements) {
                result.add(
                        addTo(batch.get(result.size()), OutboundMessages.camelMessage(element), outer, batch.size()));
            }
        } else {
            result.add(addTo(batch.get(0), null, outer, 1));
        }
        if (PublishOptions.areIn(result)) {
            PublishOptions.checkSupported(result, broker.get()::supports);
            long now = broker.get().clock().wallMillis();
            for (PubsubMessage message : result) {
                var unused = PublishOptions.of(message, now);
            }
        }
        return result;
    }

    /**
     * The publish has succeeded. The headers were meant for it alone, so they go. After a failure they stay for the
     * retry.
     */
    static void remove(Exchange exchange) {
        remove(exchange.getMessage());
        if (exchange.getMessage().getBody() instanceof List<?> elements) {
            for (Object element : elements) {
                Message part = OutboundMessages.camelMessage(element);
                if (part != null) {
                    remove(part);
                }
            }
        }
    }

    private static void remove(Message message) {
        message.removeHeader(HeaderNames.DELIVER_AT);
        message.removeHeader(HeaderNames.DEDUPLICATION_ID);
    }

    private PubsubMessage addTo(PubsubMessage message, @Nullable Message element, Message outer, int batchSize) {
        String time = deliveryTime(message, element, outer);
        String id = deduplicationId(element, outer, batchSize);
        if (time == null && id == null) {
            return message;
        }
        PubsubMessage.Builder copy = message.toBuilder();
        if (time != null) {
            copy.putAttributes(PublishAttributes.DELIVER_AT, time);
        }
        if (id != null) {
            copy.putAttributes(PublishAttributes.DEDUPLICATION_ID, id);
        }
        return copy.build();
    }

    private @Nullable String deliveryTime(PubsubMessage message, @Nullable Message element, Message outer) {
        Object own = element == null ? null : element.getHeader(HeaderNames.DELIVER_AT);
        Object header = own != null ? own : outer.getHeader(HeaderNames.DELIVER_AT);
        if (header != null) {
            return timeText(header);
        }
        return delay == null || message.containsAttributes(PublishAttributes.DELIVER_AT)
                ? null
                : Instant.ofEpochMilli(broker.get().clock().wallMillis())
                        .plus(delay)
                        .toString();
    }

    private static @Nullable String deduplicationId(@Nullable Message element, Message outer, int batchSize) {
        Object id = element == null ? null : element.getHeader(HeaderNames.DEDUPLICATION_ID);
        if (id == null) {
            id = outer.getHeader(HeaderNames.DEDUPLICATION_ID);
            if (id == null) {
                return null;
            }
            checkArgument(
                    batchSize == 1,
                    "%s is set on a list, so all of its messages but the first would be dropped: set it on each element.",
                    HeaderNames.DEDUPLICATION_ID);
            checkArgument(
                    !SplitIdMarker.isInherited(id, outer.getExchange()),
                    "%s was set before a split, so all of its parts but the first would be dropped: set it inside the"
                            + " split, to an id for each part.",
                    HeaderNames.DEDUPLICATION_ID);
        }
        return OutboundMessages.requireText(id, "The header " + HeaderNames.DEDUPLICATION_ID);
    }

    /** A number is refused, because seconds that were taken for milliseconds would mean at once. */
    @SuppressWarnings("JavaUtilDate") // Simple's date function returns one.
    private static String timeText(Object time) {
        if (time instanceof CharSequence || time instanceof Instant || time instanceof OffsetDateTime) {
            return time.toString();
        }
        if (time instanceof ZonedDateTime zoned) {
            return zoned.toInstant().toString();
        }
        if (time instanceof Date date) {
            return Instant.ofEpochMilli(date.getTime()).toString();
        }
        throw new IllegalArgumentException("The header " + HeaderNames.DELIVER_AT + " is a "
                + time.getClass().getTypeName()
                + ": give an Instant, an OffsetDateTime, a ZonedDateTime, a Date, or text in RFC 3339.");
    }
}

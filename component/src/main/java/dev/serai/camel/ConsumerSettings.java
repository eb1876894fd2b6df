package dev.serai.camel;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.primitives.Ints;
import dev.serai.broker.Capability;
import dev.serai.broker.Delivery;
import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.internal.rules.Names;
import dev.serai.camel.ack.AckPolicy;
import dev.serai.camel.message.InboundMessage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.apache.camel.Exchange;
import org.apache.camel.util.StringHelper;
import org.apache.camel.util.TimeUtils;
import org.jspecify.annotations.Nullable;

/** A consumer's options, checked and ready for use, so that a mistake in them stops the route from being built. */
final class ConsumerSettings {

    private static final int MODEST_PREFETCH = 64;

    private final PubsubEndpoint endpoint;
    private final boolean manual;
    private final SubscriberOptions subscriberOptions;
    private final List<Class<? extends Throwable>> deadLetterOn = new ArrayList<>();
    private final InboundMessage.Source source;

    ConsumerSettings(PubsubEndpoint endpoint) {
        PubsubConfiguration options = endpoint.getConfiguration();
        checkArgument(options.getConcurrentConsumers() >= 1, "concurrentConsumers must be at least 1");
        checkArgument(options.getBatchSize() >= 0, "batchSize must not be negative");
        checkArgument(!options.getBatchTimeout().isNegative(), "batchTimeout must not be negative");
        checkArgument(options.getBatchTimeout().isZero() || options.getBatchSize() > 0, "batchTimeout needs batchSize");
        checkArgument(options.getDeduplicationRetention().toMillis() > 0, "deduplicationRetention must be above 0");

        this.endpoint = endpoint;
        manual = options.getAckMode() == AckMode.NONE;
        subscriberOptions = new SubscriberOptions(
                maxOutstandingMessages(options),
                options.getMaxOutstandingBytes(),
                secondsOrDuration(options.getMaxAckExtensionPeriod()));
        for (String name : PubsubEndpoint.commaSeparated(options.getDeadLetterOn())) {
            Class<?> type = endpoint.getCamelContext().getClassResolver().resolveClass(name);
            if (type == null || !Throwable.class.isAssignableFrom(type)) {
                throw new IllegalArgumentException("deadLetterOn names '" + name + "', which is no exception class"
                        + " on the class path: give a full name, such as java.lang.IllegalArgumentException.");
            }
            deadLetterOn.add(type.asSubclass(Throwable.class));
        }
        source = new InboundMessage.Source(Names.id(endpoint.getDestinationName()), endpoint.headerFilter(), false);
    }

    private static int maxOutstandingMessages(PubsubConfiguration options) {
        Integer given = options.getMaxOutstandingMessages();
        long enough = Math.max(SubscriberOptions.DEFAULTS.maxOutstandingMessages(), routedAtOnce(options));
        return given != null ? given : (int) Math.min(enough, Integer.MAX_VALUE);
    }

    private static long routedAtOnce(PubsubConfiguration options) {
        return (long) options.getConcurrentConsumers() * Math.max(1, options.getBatchSize());
    }

    /** A bare number is seconds, as in camel-google-pubsub. */
    private static Duration secondsOrDuration(String text) {
        return StringHelper.isDigit(text) ? Duration.ofSeconds(Long.parseLong(text)) : TimeUtils.toDuration(text);
    }

    boolean isManual() {
        return manual;
    }

    /** Where a prefetched message pays for a stop with an attempt, few are prefetched unless more are asked for. */
    SubscriberOptions subscriberOptions() {
        PubsubConfiguration options = endpoint.getConfiguration();
        if (options.getMaxOutstandingMessages() != null
                || manual
                || options.isAsyncConsumer()
                || endpoint.broker().capabilities().contains(Capability.FREE_HAND_BACK)) {
            return subscriberOptions;
        }
        return new SubscriberOptions(
                Ints.saturatedCast(Math.max(MODEST_PREFETCH, 2 * routedAtOnce(options))),
                subscriberOptions.maxOutstandingBytes(),
                subscriberOptions.maxAckExtensionPeriod());
    }

    AckPolicy ackPolicy(String owner, Predicate<@Nullable Throwable> causedByStop) {
        return new AckPolicy(owner, !manual, deadLetterOn, causedByStop);
    }

    /** Makes a delivery the message of an exchange. */
    Exchange fill(Exchange exchange, Delivery delivery) {
        exchange.setIn(new InboundMessage(exchange, source, delivery, manual ? new PubsubAcknowledge(delivery) : null));
        return exchange;
    }
}

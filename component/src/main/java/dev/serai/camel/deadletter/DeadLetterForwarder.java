package dev.serai.camel.deadletter;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.DeadLetterAttributes;
import dev.serai.broker.Delivery;
import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.internal.log.SummarizingLogger;
import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.text.Secrets;
import dev.serai.camel.ack.AckPolicy;
import dev.serai.camel.ack.ExceptionRules;
import dev.serai.camel.ack.Settlement;
import dev.serai.camel.consumer.SubscriptionReader;
import dev.serai.camel.message.InboundMessage;
import dev.serai.camel.message.PubsubHeaderFilterStrategy;
import java.io.IOException;
import java.util.List;
import org.apache.camel.CamelContext;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangePattern;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.support.DefaultExchange;
import org.slf4j.Logger;

/**
 * Sends one subscription's dead letters to its {@code deadLetterUri}, and acks each once it has arrived. While the
 * endpoint fails, they wait in the broker and are retried with backoff.
 */
public final class DeadLetterForwarder {

    private static final Logger LOG = SummarizingLogger.of(DeadLetterForwarder.class);
    /** The limits for the reader of a drain subscription. */
    public static final SubscriberOptions FLOW_CONTROL = new SubscriberOptions(
            100, SubscriberOptions.DEFAULTS.maxOutstandingBytes(), SubscriberOptions.DEFAULTS.maxAckExtensionPeriod());

    private final CamelContext context;
    private final String subscription;
    private final Endpoint target;
    private final ProducerTemplate sender;
    private final InboundMessage.Settings messageSettings;
    private final AckPolicy policy;
    private final SubscriptionReader reader;

    /**
     * Creates a forwarder that is not started.
     *
     * @param endpoint the consumer's endpoint, which has the option
     * @param subscription the full name of the subscription whose dead letters are sent
     * @param reader the reader of its drain subscription, which the forwarder starts and stops
     */
    public DeadLetterForwarder(
            Endpoint endpoint,
            String subscription,
            String uri,
            PubsubHeaderFilterStrategy headerFilter,
            SubscriptionReader reader) {
        this.subscription = subscription;
        this.reader = reader;
        context = endpoint.getCamelContext();
        target = context.getEndpoint(uri);
        checkArgument(
                !DeadLetterFiles.isFolder(target) || DeadLetterFiles.keepsEveryLetter(uri),
                "The fileName in the deadLetterUri of %s would let one dead letter replace another: leave it out, put"
                        + " ${file:name} in it, or add fileExist=Append.",
                endpoint);
        sender = context.createProducerTemplate();
        // Any header may mean something to the target (To, Host, JMSReplyTo), so a publisher's attributes set none.
        messageSettings = new InboundMessage.Settings(Names.id(subscription), headerFilter, true);

        policy = new AckPolicy(
                "The deadLetterUri of " + endpoint, true, ExceptionRules.NONE, reader::broker, reader::causedByStop);
    }

    /** The reader, so that the consumer can pause it and report its health together with its own. */
    public SubscriptionReader reader() {
        return reader;
    }

    /** Starts to send, on one thread. */
    public void start() {
        reader.start(1, deliveries -> forward(deliveries.get(0)));
    }

    /** Stops once the letter that is being sent has arrived, or the shutdown has timed out. */
    public void stop() {
        reader.stop();
        sender.stop();
    }

    /** Tells whether the letter is settled by now. */
    private boolean forward(Delivery delivery) {
        PubsubMessage letter = delivery.message();
        if (!isFromSubscription(letter)) {
            delivery.nack("It is not a dead letter of " + subscription);
            return true;
        }
        Exchange exchange = new DefaultExchange(context, ExchangePattern.InOnly);
        exchange.setIn(new InboundMessage(exchange, messageSettings, delivery, null));
        Settlement settlement = Settlement.attach(exchange, policy, List.of(delivery), null, null);
        try {
            if (DeadLetterFiles.isFolder(target)) {
                DeadLetterFiles.write(sender, target, exchange, letter);
            } else {
                sender.send(target, exchange);
            }
        } catch (IOException | RuntimeException e) {
            exchange.setException(e);
        }
        if (exchange.isFailed()) {
            LOG.warn(
                    "{} did not take dead letter {}, which is kept and will be sent again: {}",
                    policy.owner(),
                    letter.getMessageId(),
                    Secrets.mask(String.valueOf(exchange.getException())));
        }
        settlement.routed(exchange);
        return settlement.isSettled();
    }

    /** The subscription that is read may have no filter, and then also has the dead letters of other subscriptions. */
    private boolean isFromSubscription(PubsubMessage letter) {
        return letter.getAttributesOrDefault(DeadLetterAttributes.SUBSCRIPTION, "")
                        .equals(Names.id(subscription))
                && letter.getAttributesOrDefault(DeadLetterAttributes.SUBSCRIPTION_PROJECT, "")
                        .equals(Names.project(subscription));
    }
}

package dev.serai.camel;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.DeadLetterAttributes;
import dev.serai.broker.Delivery;
import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.text.Secrets;
import dev.serai.camel.ack.AckPolicy;
import dev.serai.camel.ack.Settlement;
import dev.serai.camel.message.InboundMessage;
import java.io.IOException;
import java.util.List;
import org.apache.camel.CamelContext;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangePattern;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.spi.ExceptionHandler;
import org.apache.camel.support.DefaultExchange;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends one subscription's dead letters to its {@code deadLetterUri}, and acks each once it has arrived. While the
 * endpoint fails, they wait in the broker and are retried with backoff.
 */
final class DeadLetterDrain {

    private static final Logger LOG = LoggerFactory.getLogger(DeadLetterDrain.class);
    private static final SubscriberOptions OPTIONS = new SubscriberOptions(
            100, SubscriberOptions.DEFAULTS.maxOutstandingBytes(), SubscriberOptions.DEFAULTS.maxAckExtensionPeriod());

    private final CamelContext context;
    private final String subscription;
    private final Endpoint target;
    private final ProducerTemplate sender;
    private final InboundMessage.Source source;
    private final AckPolicy policy;
    private final Receiver receiver;

    DeadLetterDrain(PubsubEndpoint endpoint, String uri, ExceptionHandler faults) {
        var drain = endpoint.getComponent().declarations().drainOf(endpoint);
        context = endpoint.getCamelContext();
        subscription = endpoint.subscriptionName();
        target = context.getEndpoint(uri);
        checkArgument(
                !(target instanceof PubsubEndpoint pubsub
                        && pubsub.getComponent().equals(endpoint.getComponent())
                        && pubsub.topicName().equals(drain.getTopic())),
                "The deadLetterUri of %s is its own dead-letter topic, which would loop: use deadLetterTopic alone.",
                endpoint);
        checkArgument(
                !DeadLetterFiles.isFolder(target) || DeadLetterFiles.keepsEveryLetter(uri),
                "The fileName in the deadLetterUri of %s would let one dead letter replace another: leave it out, put"
                        + " ${file:name} in it, or add fileExist=Append.",
                endpoint);
        sender = context.createProducerTemplate();
        // Any header may mean something to the target (To, Host, JMSReplyTo), so a publisher's attributes set none.
        source = new InboundMessage.Source(Names.id(subscription), endpoint.headerFilter(), true);
        receiver = new Receiver(endpoint, drain.getName(), OPTIONS, Batching.NONE, faults);
        policy = new AckPolicy("The deadLetterUri of " + endpoint, true, List.of(), receiver::causedByStop);
    }

    Receiver receiver() {
        return receiver;
    }

    void start() {
        receiver.start(1, deliveries -> drain(deliveries.get(0)));
    }

    void stop() {
        receiver.stop();
        sender.stop();
    }

    /** Tells whether the letter is settled by now. */
    private boolean drain(Delivery delivery) {
        PubsubMessage letter = delivery.message();
        if (!isOurs(letter)) {
            delivery.nack("It is not a dead letter of " + subscription);
            return true;
        }
        Exchange exchange = new DefaultExchange(context, ExchangePattern.InOnly);
        exchange.setIn(new InboundMessage(exchange, source, delivery, null));
        Settlement settlement = Settlement.attach(exchange, policy, List.of(delivery), null);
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

    /** The broker's catch-all subscription, if that is the one read, has no filter. */
    private boolean isOurs(PubsubMessage letter) {
        return letter.getAttributesOrDefault(DeadLetterAttributes.SUBSCRIPTION, "")
                        .equals(Names.id(subscription))
                && letter.getAttributesOrDefault(DeadLetterAttributes.SUBSCRIPTION_PROJECT, "")
                        .equals(Names.project(subscription));
    }
}

package dev.serai.camel.consumer;

import static dev.serai.broker.BrokerException.await;

import dev.serai.broker.Delivery;
import dev.serai.camel.ack.AckPolicy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.support.LanguageSupport;
import org.jspecify.annotations.Nullable;

/**
 * Filters out the deliveries whose key has been processed, or is being processed. The broker keeps the keys, and
 * settles or holds back the duplicates itself.
 */
public final class Deduplicator {

    private final boolean enabled;
    private final @Nullable String keyOption;
    private final Duration retention;
    private final Function<Delivery, Exchange> newExchange;
    private final @Nullable DeduplicationKeyExpression expression;

    /**
     * Creates the deduplicator of one consumer.
     *
     * @param keyOption the name of an attribute or a Simple expression; without one, the key is the message's id
     * @param newExchange makes the exchange on which an expression is evaluated
     */
    public Deduplicator(
            CamelContext context,
            boolean enabled,
            @Nullable String keyOption,
            Duration retention,
            Function<Delivery, Exchange> newExchange) {
        this.enabled = enabled;
        this.keyOption = keyOption;
        this.retention = retention;
        this.newExchange = newExchange;
        // Simple would read a bare name as a constant, and make every message a duplicate of the first.
        expression = keyOption != null && LanguageSupport.hasSimpleFunction(keyOption)
                ? new DeduplicationKeyExpression(context, keyOption)
                : null;
    }

    /** Returns the deliveries to route. A delivery whose key cannot be computed or claimed is failed. */
    public List<Delivery> dropDuplicates(List<Delivery> deliveries, AckPolicy policy) {
        if (!enabled) {
            return deliveries;
        }
        List<CompletableFuture<Boolean>> claims = new ArrayList<>(deliveries.size());
        for (Delivery delivery : deliveries) {
            try {
                claims.add(delivery.claim(key(delivery), retention));
            } catch (RuntimeException e) {
                policy.fail(delivery, e);
                claims.add(CompletableFuture.completedFuture(false));
            }
        }
        List<Delivery> fresh = new ArrayList<>(deliveries.size());
        for (int i = 0; i < deliveries.size(); i++) {
            try {
                if (await(claims.get(i))) {
                    fresh.add(deliveries.get(i));
                }
            } catch (RuntimeException e) {
                policy.fail(deliveries.get(i), e);
            }
        }
        return fresh;
    }

    private String key(Delivery delivery) {
        String key = null;
        if (expression != null) {
            key = expression.evaluate(newExchange.apply(delivery));
        } else if (keyOption != null) {
            key = delivery.message().getAttributesMap().get(keyOption);
        }
        // The prefixes keep a business key apart from a message id that happens to read the same.
        return key == null || key.isBlank() ? "id:" + delivery.message().getMessageId() : "key:" + key;
    }
}

package dev.serai.broker.internal.topology;

import com.google.protobuf.Message;
import com.google.pubsub.v1.Schema;
import com.google.pubsub.v1.Subscription;
import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.rules.ResourceRules;
import dev.serai.broker.internal.text.Secrets;
import java.util.Collection;
import java.util.Optional;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Checks a topology against a broker whose resources someone else manages, as far as the credentials may read them. */
final class TopologyCheck {

    private static final Logger LOG = LoggerFactory.getLogger(TopologyCheck.class);

    private static final String DECLARE = "or turn the option declare on.";

    private TopologyCheck() {}

    static void verify(
            Broker broker,
            Collection<Schema> schemas,
            Collection<String> topics,
            Collection<DeclaredSubscription> subscriptions) {
        for (Schema schema : schemas) {
            var unused = read(broker.schemas().get(schema.getName()), schema.getName(), "");
        }
        for (String topic : topics) {
            var unused = read(broker.getTopic(topic), topic, "");
        }
        for (DeclaredSubscription declared : subscriptions) {
            String settings = new TreeSet<>(declared.sources().keySet())
                    .stream()
                            .map(path -> ", with " + describe(declared.given(), path))
                            .collect(Collectors.joining());
            read(broker.getSubscription(declared.name()), declared.name(), " for " + declared.origin() + settings)
                    .ifPresent(real -> compare(declared, real));
        }
    }

    private static <T extends Message> Optional<T> read(CompletableFuture<T> resource, String name, String details) {
        try {
            Optional<T> found = BrokerException.awaitIfPermitted(resource);
            if (found.isEmpty()) {
                LOG.info("{} is used unchecked, because the credentials may not read its settings.", name);
            }
            return found;
        } catch (BrokerException e) {
            if (e.code() != Code.NOT_FOUND) {
                throw e;
            }
            throw new BrokerException(
                    e.code(),
                    name + " does not exist, and nothing is created on this broker. Create it" + details + ", "
                            + DECLARE);
        }
    }

    private static void compare(DeclaredSubscription declared, Subscription stored) {
        Subscription real = stored.toBuilder()
                .setMessageRetentionDuration(ResourceRules.retentionOf(stored))
                .build();
        if (declared.fallbacks().hasDeadLetterPolicy() && !real.hasDeadLetterPolicy()) {
            throw mismatch(declared, "no deadLetterPolicy", declared.origin(), "one");
        }
        for (String path : new TreeSet<>(declared.sources().keySet())) {
            // Labels change no delivery, and the tools that manage resources add their own.
            if (!path.equals("labels") && !FieldPaths.get(real, path).equals(FieldPaths.get(declared.given(), path))) {
                throw mismatch(
                        declared, describe(real, path), declared.sourceOf(path), describe(declared.given(), path));
            }
        }
    }

    private static BrokerException mismatch(DeclaredSubscription declared, String real, String source, String wanted) {
        return new BrokerException(
                Code.FAILED_PRECONDITION,
                "The subscription '" + declared.id() + "' has " + real + ", but " + source + " expects " + wanted
                        + ", and nothing is changed on this broker. Make the two agree, " + DECLARE);
    }

    private static String describe(Subscription subscription, String path) {
        return Secrets.mask(FieldPaths.describe(subscription, path));
    }
}

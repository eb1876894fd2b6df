package dev.serai.kafka;

import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.internal.rules.MessageRules;
import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.rules.ServingRules;
import dev.serai.broker.internal.schema.TopicSchema;
import dev.serai.broker.internal.text.LogThrottle;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Admits messages to their topics. It needs no list of subscriptions for that: each filters what it reads. */
final class Publisher {

    private static final Logger LOG = LoggerFactory.getLogger(Publisher.class);

    /**
     * What a catalog says of a topic, worked out once for all publishes that go by it.
     *
     * @param keepsAll whether every message is received or retained, whatever its attributes
     */
    private record Outlet(Catalog catalog, TopicEntry topic, TopicSchema schema, boolean keepsAll) {

        static Outlet of(Catalog catalog, String name) {
            TopicEntry topic = catalog.topics.get(name);
            return new Outlet(
                    catalog,
                    topic,
                    catalog.schemas.bind(topic.settings()),
                    catalog.keepsEverything(topic)
                            || catalog.attachedTo(topic)
                                    .anyMatch(each -> each.filter().passesEverything()));
        }
    }

    private record Checked(Outlet outlet, List<PubsubMessage> messages) {}

    private final Topology topology;
    private final BrokerClock clock;
    private final Appender appender;
    private final Map<String, Outlet> outlets = new ConcurrentHashMap<>();

    private final Map<Long, Long> unreceived = new HashMap<>();
    private final LogThrottle unreceivedWarning = new LogThrottle(Duration.ofMinutes(10));

    Publisher(Appender appender, Topology topology, BrokerClock clock) {
        this.topology = topology;
        this.clock = clock;
        this.appender = appender;
        var unused = topology.listen((before, after) -> outlets.clear());
    }

    /** Checks and {@linkplain Appender#append sends} messages on the caller's thread, which keeps calls in order. */
    CompletableFuture<List<String>> publish(String name, List<PubsubMessage> batch, boolean mustBeKept) {
        Names.checkTopic(name);
        MessageRules.checkNotEmpty(batch);
        Checked checked = topology.consult(catalog -> {
            Outlet outlet = outlet(catalog, name);
            List<PubsubMessage> admitted = outlet.schema().admit(MessageRules.essentials(batch));
            if (mustBeKept && !catalog.keepsMessages(outlet.topic())) {
                throw ServingRules.keepsNothing(name);
            }
            return new Checked(outlet, admitted);
        });
        if (!checked.outlet().keepsAll()) {
            countUnreceived(checked.outlet(), checked.messages());
        }
        return appender.append(checked.outlet().topic(), checked.messages(), LogRecord.FOR_EVERYONE);
    }

    /** How many of this node's publishes to a topic nothing received. */
    synchronized long unreceived(TopicEntry topic) {
        return unreceived.getOrDefault(topic.id(), 0L);
    }

    @SuppressWarnings("ReferenceEquality") // A published catalog never changes.
    private Outlet outlet(Catalog catalog, String name) {
        Outlet outlet = outlets.get(name);
        if (outlet == null || outlet.catalog() != catalog) {
            outlet = Outlet.of(catalog, name);
            outlets.put(name, outlet);
        }
        return outlet;
    }

    private void countUnreceived(Outlet outlet, List<PubsubMessage> messages) {
        TopicEntry topic = outlet.topic();
        long dropped = messages.stream()
                .filter(message -> !outlet.catalog().wouldReceive(topic, message))
                .count();
        if (dropped > 0) {
            synchronized (this) {
                long total = unreceived.merge(topic.id(), dropped, Long::sum);
                if (unreceivedWarning.allows(clock.elapsedMillis())) {
                    LOG.warn(
                            "A message published to {} will be dropped, because no subscription receives it ({} so far).",
                            topic.settings().getName(),
                            total);
                }
            }
        }
    }
}

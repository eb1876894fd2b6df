package dev.serai.routes.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.Brokers;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.internal.yaml.YamlNode;
import dev.serai.camel.PubsubComponent;
import dev.serai.routes.bridge.BridgeStatus;
import dev.serai.routes.bridge.Bridges;
import dev.serai.routes.bridge.Gaps;
import dev.serai.routes.bridge.Quarantine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.camel.CamelContext;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.camel.support.PluginHelper;
import org.apache.camel.support.ResourceHelper;
import org.awaitility.core.ConditionFactory;

/**
 * A Camel context with bridges, on a broker that outlives it, so that a test can stop one and start another on the same
 * checkpoints.
 *
 * <pre>
 * try (BridgeFixture bridge = new BridgeFixture(directory)) {
 *     bridge.start("mqtt: {url: 'tcp://localhost:1883', topic: 'sensors/#'}");
 *     assertThat(bridge.takeText(2)).containsExactly("first", "second");
 * }
 * </pre>
 */
public final class BridgeFixture implements AutoCloseable {

    /** The name of the bridge that {@link #start} runs. */
    public static final String BRIDGE = "test";

    /** The topic that it feeds. */
    public static final String TOPIC = "projects/local/topics/events";

    /** The subscription, with ordering, that {@link #take} reads. */
    public static final String SUBSCRIPTION = "projects/local/subscriptions/reader";

    private static final Duration TIMEOUT = Duration.ofSeconds(60);

    private final Path directory;
    private final Broker broker;
    private final Map<String, Subscriber> subscribers = new HashMap<>();
    private Consumer<CamelContext> setup = context -> {};
    private CamelContext camel;

    /** Runs on {@code memory:}, and writes its files to this directory. */
    public BridgeFixture(Path directory) {
        this(directory, Brokers.open("memory:"));
    }

    /** Runs on this broker, and closes it. */
    public BridgeFixture(Path directory, Broker broker) {
        this.directory = directory;
        this.broker = broker;
    }

    /** Awaitility, with a short interval and a timeout that is long enough for a loaded machine. */
    public static ConditionFactory eventually() {
        return await().atMost(TIMEOUT).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(10));
    }

    /** Writes a serai.yaml whose one bridge has this line under {@code from:}, such as {@code gcs: {bucket: b}}. */
    public static Path writeFile(Path directory, String from) throws IOException {
        return Files.writeString(directory.resolve("serai.yaml"), """
                topics:
                  events:
                    subscriptions:
                      reader: {enableMessageOrdering: true}
                bridges:
                  test:
                    to: {topic: events}
                    from:
                """ + from.indent(6));
    }

    /** Prepares each context before it starts. To inject a clock, bind a {@link BrokerClock} in its registry. */
    public void beforeStart(Consumer<CamelContext> setup) {
        this.setup = setup;
    }

    /** Starts the bridge that {@link #writeFile} describes, in place of what was running. */
    public void start(String from) throws Exception {
        startFile(writeFile(directory, from));
    }

    /** As {@link #start}, under a name that tells the bridge's threads and log lines from those of other tests. */
    public void startNamed(String name, String from) throws Exception {
        Path file = writeFile(directory, from);
        startFile(Files.writeString(file, Files.readString(file).replaceFirst(BRIDGE + ":", name + ":")));
    }

    /** Starts a copy of a folder of {@code examples}, with these texts, such as a port, replaced in its YAML files. */
    public void startExample(String name, Map<String, String> replacements) throws Exception {
        Path example = Path.of(System.getProperty("serai.examples.dir"), name);
        Set<String> unused = new HashSet<>(replacements.keySet());
        try (Stream<Path> files = Files.walk(example)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                Path copy = directory.resolve(example.relativize(file));
                if (copy.startsWith(directory.resolve("serai-data"))) {
                    continue;
                }
                Files.createDirectories(copy.getParent());
                Files.copy(file, copy);
                if (file.toString().endsWith(".yaml")) {
                    String text = Files.readString(file);
                    unused.removeIf(text::contains);
                    for (Map.Entry<String, String> replacement : replacements.entrySet()) {
                        text = text.replace(replacement.getKey(), replacement.getValue());
                    }
                    Files.writeString(copy, text);
                }
            }
        }
        assertThat(unused).as("texts that the example does not have").isEmpty();
        startFile(directory.resolve("serai.yaml"));
    }

    /** Starts the topics, bridges and routes of a serai.yaml, in place of what was running. */
    public void startFile(Path file) throws Exception {
        stop();
        camel = new DefaultCamelContext();
        PubsubComponent pubsub = new PubsubComponent();
        pubsub.setBrokerInstance(broker);
        pubsub.setTopology(file.toString());
        camel.addComponent("pubsub", pubsub);
        camel.getPropertiesComponent().addOverrideProperty("serai.dir", directory.toString());
        setup.accept(camel);
        Bridges.read(file).addTo(camel);
        YamlNode routes = YamlNode.read(file).entries().get("routes");
        for (YamlNode route : routes == null ? List.<YamlNode>of() : routes.items()) {
            PluginHelper.getRoutesLoader(camel)
                    .loadRoutes(ResourceHelper.resolveResource(camel, "file:" + route.path()));
        }
        camel.start();
    }

    /** Stops the context cleanly. The broker stays open. */
    public void stop() {
        if (camel != null) {
            camel.stop();
        }
    }

    public CamelContext camel() {
        return camel;
    }

    public Broker broker() {
        return broker;
    }

    /** The status of the only bridge. */
    public BridgeStatus status() {
        List<BridgeStatus> all = Bridges.status(camel);
        assertThat(all).hasSize(1);
        return all.get(0);
    }

    /** Waits for the only bridge to be in this state, and returns the status that showed it. */
    public BridgeStatus awaitState(BridgeStatus.State state) {
        return eventually().until(this::status, status -> status.state() == state);
    }

    /** Waits for the next messages of {@link #SUBSCRIPTION}, and acks them. */
    public List<PubsubMessage> take(int count) throws InterruptedException {
        return take(SUBSCRIPTION, count);
    }

    /** Waits for the next messages of a subscription, given by its full name, and acks them. */
    public List<PubsubMessage> take(String subscription, int count) throws InterruptedException {
        Subscriber subscriber =
                subscribers.computeIfAbsent(subscription, name -> broker.subscribe(name, SubscriberOptions.DEFAULTS)
                        .join());
        List<PubsubMessage> messages = new ArrayList<>();
        while (messages.size() < count) {
            List<Delivery> deliveries = subscriber.receive(count - messages.size(), TIMEOUT);
            assertThat(deliveries)
                    .as(() -> "message " + (messages.size() + 1) + " of " + count + " from " + Bridges.status(camel))
                    .isNotEmpty();
            for (Delivery delivery : deliveries) {
                messages.add(delivery.message());
                delivery.ack();
            }
        }
        return messages;
    }

    /** As {@link #take}, but only their data. */
    public List<String> takeText(int count) throws InterruptedException {
        return take(count).stream()
                .map(message -> message.getData().toStringUtf8())
                .toList();
    }

    /** How many messages {@link #TOPIC} has ever been given. */
    public long published() {
        return broker.topicStatus(TOPIC).join().published();
    }

    /** All that {@link #BRIDGE} has quarantined. */
    public List<Quarantine.Entry> quarantine() {
        Quarantine quarantine = new Quarantine(broker, BRIDGE);
        List<Quarantine.Entry> all = new ArrayList<>();
        List<Quarantine.Entry> page = quarantine.list("", 100);
        while (all.addAll(page)) {
            page = quarantine.list(page.get(page.size() - 1).id(), 100);
        }
        return all;
    }

    /** The first thousand gaps that {@link #BRIDGE} has reported. */
    public List<String> gaps() {
        return new Gaps(broker, BRIDGE)
                .list("", 1_000).stream().map(Gaps.Entry::description).toList();
    }

    @Override
    public void close() {
        stop();
        subscribers.values().forEach(Subscriber::close);
        broker.close();
    }
}

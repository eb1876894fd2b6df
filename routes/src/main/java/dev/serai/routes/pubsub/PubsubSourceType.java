package dev.serai.routes.pubsub;

import dev.serai.routes.bridge.Settings;
import dev.serai.routes.bridge.Source;
import dev.serai.routes.bridge.SourceType;
import java.util.List;
import org.apache.camel.CamelContext;

/** Copies a Pub/Sub subscription into a topic. The subscription's own backlog is the checkpoint. */
public final class PubsubSourceType implements SourceType {

    /** What a {@link SubscriptionReader} needs. */
    public static final Library CLIENT = new Library(
            "org.apache.camel:camel-google-pubsub", "org.apache.camel.component.google.pubsub.GooglePubsubComponent");

    private static final String SUBSCRIPTION = "subscription";

    /** Called by {@link java.util.ServiceLoader}. */
    public PubsubSourceType() {}

    @Override
    public String name() {
        return "pubsub";
    }

    @Override
    public List<String> keys() {
        return List.of(SUBSCRIPTION, Settings.OPTIONS);
    }

    @Override
    public List<Library> libraries(Settings settings) {
        return List.of(CLIENT);
    }

    @Override
    public Source create(Settings settings, CamelContext camel) {
        SubscriptionReader reader = new SubscriptionReader(settings.get(SUBSCRIPTION), settings.options(), camel);
        return intake -> reader.read(
                intake,
                (messages, batch) -> messages.forEach(delivered -> delivered.addTo(
                        batch, delivered.sourceId(), delivered.message().getOrderingKey())));
    }
}

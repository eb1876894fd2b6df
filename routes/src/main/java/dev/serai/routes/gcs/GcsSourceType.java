package dev.serai.routes.gcs;

import dev.serai.routes.bridge.Setting;
import dev.serai.routes.bridge.Settings;
import dev.serai.routes.bridge.Source;
import dev.serai.routes.bridge.SourceIdentity;
import dev.serai.routes.bridge.SourceType;
import dev.serai.routes.pubsub.PubsubSourceType;
import dev.serai.routes.pubsub.SubscriptionReader;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.camel.CamelContext;

/**
 * Reports a bucket's changes in the format of Cloud Storage's notifications, by comparing its listings, or by passing on
 * its own notifications from a subscription.
 */
public final class GcsSourceType implements SourceType {

    private static final String SUBSCRIPTION = "subscription";
    private static final String SUBSCRIPTION_OPTIONS = "subscriptionOptions";

    /** Called by {@link java.util.ServiceLoader}. */
    public GcsSourceType() {}

    @Override
    public String name() {
        return "gcs";
    }

    @Override
    public void install(CamelContext camel) {
        // Camel Quarkus would not find it through a service file.
        if (camel.hasComponent(GcsContentComponent.SCHEME) == null) {
            camel.addComponent(GcsContentComponent.SCHEME, new GcsContentComponent());
        }
    }

    @Override
    public List<String> keys() {
        return List.of(
                "bucket",
                "folder",
                "prefix",
                "eventTypes",
                "pollInterval",
                "settleTime",
                "endpoint",
                SUBSCRIPTION,
                SUBSCRIPTION_OPTIONS,
                Settings.START_FROM,
                Settings.OPTIONS);
    }

    @Override
    public List<Library> libraries(Settings settings) {
        Library storage = new Library(
                "org.apache.camel:camel-google-storage",
                "org.apache.camel.component.google.storage.GoogleCloudStorageConfiguration");
        if (settings.find("folder").isPresent()) {
            return List.of();
        }
        return settings.find(SUBSCRIPTION).isPresent() ? List.of(storage, PubsubSourceType.CLIENT) : List.of(storage);
    }

    @Override
    public Source create(Settings settings, CamelContext camel) {
        GcsSettings watch = GcsSettings.read(settings);
        Bucket bucket = bucketOf(settings, camel);
        GcsContentComponent.offer(camel, settings.bridge(), new ContentFetcher(bucket, watch.prefix()));
        if (settings.find(SUBSCRIPTION).isPresent()) {
            return notifications(settings, watch, camel);
        }
        refuse(settings, SUBSCRIPTION_OPTIONS, "needs a 'subscription'");
        return intake -> new BucketWatcher(bucket, watch, intake).watch();
    }

    @Override
    public SourceIdentity identity(Settings settings, CamelContext camel) {
        return new GcsIdentity(
                bucketOf(settings, camel).id(),
                GcsSettings.read(settings),
                settings.find(SUBSCRIPTION).isEmpty());
    }

    private static Bucket bucketOf(Settings settings, CamelContext camel) {
        return settings.find("folder").isPresent() ? FolderBucket.of(settings) : CloudBucket.of(settings, camel);
    }

    private static Source notifications(Settings settings, GcsSettings watch, CamelContext camel) {
        for (String key : List.of("folder", "pollInterval", Settings.START_FROM)) {
            refuse(settings, key, "is for listings, and with a 'subscription' there are none");
        }
        Map<String, Setting> options = new LinkedHashMap<>(settings.options());
        settings.find(SUBSCRIPTION_OPTIONS).ifPresent(own -> options.putAll(own.entries()));
        SubscriptionReader reader = new SubscriptionReader(settings.get(SUBSCRIPTION), options, camel);
        String bucket = settings.get("bucket").text();
        return intake -> reader.read(intake, new NotificationRelay(bucket, watch, intake)::fill);
    }

    private static void refuse(Settings settings, String key, String why) {
        settings.find(key).ifPresent(setting -> {
            throw setting.error("'" + key + "' " + why + ".");
        });
    }
}

package dev.serai.routes.gcs;

import dev.serai.routes.bridge.Setting;
import dev.serai.routes.bridge.Settings;
import dev.serai.routes.bridge.StartFrom;
import java.time.Duration;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** The checked settings of a bridge from Cloud Storage: which changes to report, and how often to look for them. */
record GcsSettings(String prefix, Set<Notification.Type> eventTypes, StartFrom startFrom, Duration pollInterval) {

    static GcsSettings read(Settings settings) {
        StartFrom startFrom = settings.startFrom();
        if (startFrom instanceof StartFrom.Group) {
            throw settings.get(Settings.START_FROM)
                    .error("A bucket has no consumer groups: start from earliest, latest or a time.");
        }
        // Google charges for each page of a listing.
        Duration defaultInterval = Duration.ofSeconds(settings.find("folder").isPresent() ? 1 : 30);
        return new GcsSettings(
                settings.find("prefix").map(Setting::text).orElse(""),
                settings.find("eventTypes").map(GcsSettings::eventTypes).orElse(EnumSet.allOf(Notification.Type.class)),
                startFrom,
                settings.find("pollInterval").map(GcsSettings::pollInterval).orElse(defaultInterval));
    }

    private static Set<Notification.Type> eventTypes(Setting setting) {
        List<String> names =
                Arrays.stream(Notification.Type.values()).map(Enum::name).toList();
        if (setting.items().isEmpty()) {
            throw setting.error("'eventTypes' has no value: give it one, or remove it.");
        }
        return setting.items().stream()
                .map(item -> Notification.Type.valueOf(item.oneOf(names)))
                .collect(Collectors.toSet());
    }

    private static Duration pollInterval(Setting setting) {
        if (setting.duration().isZero()) {
            throw setting.mustBe("longer than zero");
        }
        return setting.duration();
    }
}

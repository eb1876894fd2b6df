package dev.serai.routes.bridge;

import com.google.pubsub.v1.PubsubMessage;
import org.apache.camel.CamelContext;
import org.jspecify.annotations.Nullable;

/**
 * A system that bridges can write to, found by {@link java.util.ServiceLoader}. It shares its name with the
 * {@link SourceType} that reads the same system, and tells the bridge how its own records look when that one reads them.
 */
public non-sealed interface TargetType extends ConnectorType {

    /** The id of its route template. */
    default String template() {
        return "pubsub-to-" + name();
    }

    /**
     * Reads and checks all the settings, and connects to nothing.
     *
     * @throws RuntimeException made by {@link Setting#error} or {@link Settings#error}, if they will not do
     */
    Target create(Settings settings, CamelContext camel);

    /** The {@link Origin#mark} on the record that the source has made this message from, if it has one. */
    default @Nullable String markOn(PubsubMessage read) {
        return null;
    }

    /** Where the source found this message's record, in the words of {@link Parcel#confirm(String)}. */
    default @Nullable String placeOf(PubsubMessage read) {
        return null;
    }

    /** The attribute in which the source names a record's topic or stream. Empty if it has none, as no key is empty. */
    default String sourceAttribute() {
        return "";
    }
}

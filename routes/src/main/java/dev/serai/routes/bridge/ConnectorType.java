package dev.serai.routes.bridge;

import java.util.List;
import org.apache.camel.CamelContext;

/**
 * A kind of external system that bridges connect to, as a source or as a target. An implementation must load without
 * the system's client library.
 */
public sealed interface ConnectorType permits SourceType, TargetType {

    /** Its key under {@code from:} or {@code to:}, such as {@code kafka}. */
    String name();

    /**
     * Every key that it takes, with {@link Settings#OPTIONS} and {@link Settings#START_FROM} if it takes those. Any
     * other is refused. A route template keeps {@code name}, {@code toTopic} and {@code fromSubscription} for itself.
     */
    List<String> keys();

    /** The libraries that these settings need. A missing one is named before the settings are read. */
    List<SourceType.Library> libraries(Settings settings);

    /** Adds what routes may use beside its bridges, such as a component. It runs as the route template is added. */
    default void install(CamelContext camel) {}
}

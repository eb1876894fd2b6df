package dev.serai.routes.bridge;

import org.apache.camel.CamelContext;

/**
 * A system that bridges can read, found by {@link java.util.ServiceLoader}. The class must load without the system's
 * client, so it leaves every mention of the client to the {@link Source} that it creates. Its route template is its name
 * and {@code -to-pubsub}.
 */
public non-sealed interface SourceType extends ConnectorType {

    /**
     * A library that an application must add.
     *
     * @param coordinates such as {@code org.apache.camel:camel-kafka}
     * @param className a class whose presence shows that the library is there
     */
    record Library(String coordinates, String className) {}

    /**
     * Reads and checks all the settings, and connects to nothing.
     *
     * @throws RuntimeException made by {@link Setting#error} or {@link Settings#error}, if they will not do
     */
    Source create(Settings settings, CamelContext camel);

    /** What these settings select, once {@link #create} has accepted them. By default, all settings count as one source. */
    default SourceIdentity identity(Settings settings, CamelContext camel) {
        return this::name;
    }
}

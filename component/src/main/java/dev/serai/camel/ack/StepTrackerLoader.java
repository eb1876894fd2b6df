package dev.serai.camel.ack;

import org.apache.camel.spi.TypeConverterLoader;
import org.apache.camel.spi.TypeConverterRegistry;

/**
 * Installs the {@link StepTracker} in each Camel context. It loads no converter: this is the one hook that every runtime
 * calls before it builds a route. The component itself may be created only for a later route, and a
 * {@code ContextServicePlugin} is not found outside the system class path, as in a Spring Boot jar or under Maven.
 */
public final class StepTrackerLoader implements TypeConverterLoader {

    /** For Camel. */
    public StepTrackerLoader() {}

    @Override
    public void load(TypeConverterRegistry registry) {
        StepTracker.install(registry.getCamelContext());
    }
}

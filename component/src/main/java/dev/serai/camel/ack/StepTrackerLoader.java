package dev.serai.camel.ack;

import dev.serai.camel.database.DatabaseTransactions;
import org.apache.camel.CamelContext;
import org.apache.camel.spi.ContextServicePlugin;
import org.apache.camel.spi.TypeConverterLoader;
import org.apache.camel.spi.TypeConverterRegistry;

/**
 * Installs the {@link StepTracker} in each Camel context, before that builds a route. The component cannot, as it may be
 * created only for a later route.
 *
 * <p>Unless the runtime names a class loader, as Quarkus does, Camel looks for plugins on the system class path alone, and
 * misses those of a Spring Boot jar or of an application that Maven runs. It does find their loaders of type converters,
 * so this is one of those too.
 */
public final class StepTrackerLoader implements ContextServicePlugin, TypeConverterLoader {

    /** For Camel. */
    public StepTrackerLoader() {}

    @Override
    public void load(CamelContext context) {
        StepTracker.install(context);
        // A transaction can begin before the component exists, too.
        var unused = DatabaseTransactions.of(context);
    }

    @Override
    public void load(TypeConverterRegistry registry) {
        // Quarkus loads converters before there is a context.
        if (registry.getCamelContext() != null) {
            load(registry.getCamelContext());
        }
    }
}

package dev.serai.testkit;

import org.apache.camel.CamelContext;
import org.apache.camel.spi.ContextServicePlugin;

/** How the kit learns of each Camel context, whichever framework creates it. Only Camel calls this. */
public final class CamelHook implements ContextServicePlugin {

    /** For {@link java.util.ServiceLoader}. */
    public CamelHook() {}

    @Override
    public void load(CamelContext context) {
        context.addLifecycleStrategy(new Application(context));
    }
}

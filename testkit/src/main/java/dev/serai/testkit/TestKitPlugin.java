package dev.serai.testkit;

import org.apache.camel.CamelContext;
import org.apache.camel.spi.ContextServicePlugin;

/**
 * Lets the test kit find each Camel context, whichever framework creates it.
 *
 * @hidden because only Camel calls it
 */
@SuppressWarnings("InvalidBlockTag") // Error Prone does not know the standard tag @hidden.
public final class TestKitPlugin implements ContextServicePlugin {

    /** For {@link java.util.ServiceLoader}. */
    public TestKitPlugin() {}

    @Override
    public void load(CamelContext context) {
        ContextUnderTest underTest = new ContextUnderTest(context);
        context.addLifecycleStrategy(underTest);
        context.getCamelContextExtension().addInterceptStrategy(new CrashInterceptor(underTest::crashes));
    }
}

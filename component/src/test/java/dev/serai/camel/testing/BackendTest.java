package dev.serai.camel.testing;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.TestTemplate;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * A test of a {@link RouteTestSupport} that runs once on each backend. Use it where the outcome depends on how a broker
 * publishes, leases, settles or declares. What only Camel and the component decide needs a plain {@code @Test}.
 *
 * <p>The system property {@code serai.test.backends}, which the POM sets, limits the backends of a run.
 */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@TestTemplate
@ExtendWith(BackendExtension.class)
public @interface BackendTest {

    /** The backends to which the test applies. */
    Backend[] value() default {Backend.MEMORY, Backend.FILE, Backend.REMOTE, Backend.KAFKA};
}

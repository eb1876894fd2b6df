package dev.serai.testkit;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Gives each test of a class an empty broker in memory, whichever broker the routes are configured to use. A test
 * reaches it through a parameter of type {@link TestPubsub}.
 *
 * <pre>
 * &#64;PubsubTest
 * class BillingTest extends CamelTestSupport {
 *     &#64;Test
 *     void givesUpOnAnExpiredCard(TestPubsub pubsub) {
 *         pubsub.publish("orders", "expired card");
 *         pubsub.advance(Duration.ofMinutes(10));
 *         pubsub.assertThatSubscription("billing").hasDeadLettered("expired card");
 *     }
 * }
 * </pre>
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
@ExtendWith(PubsubExtension.class)
public @interface PubsubTest {

    /** Topics to create before the routes start: those that they publish to, and that no route declares. */
    String[] topics() default {};

    /** The path of a serai.yaml, or {@code classpath:NAME}, to use in place of the component's {@code topology} option. */
    String topology() default "";

    /** How long, in real time, the routes may take to become idle before the test fails. */
    int timeoutSeconds() default 30;
}

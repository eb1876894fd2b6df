package dev.serai.testkit;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Duplicates and reorders the deliveries of a {@link PubsubTest}, as Pub/Sub may in production. An ordering key's
 * messages keep their order, and an exactly-once subscription gets no duplicates.
 *
 * <p>So that one seed gives one run, messages wait until the test calls {@link TestPubsub#awaitIdle}, advances the clock
 * or asserts, and are then delivered one at a time. A failure names its seed.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.METHOD})
public @interface Chaos {

    /** The seed. Zero stands for the system property {@code serai.seed}, or without that, a new seed for each run. */
    long seed() default 0;
}

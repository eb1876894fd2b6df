/** The embedded broker, which runs topic logs and subscription state machines on one thread. */
@NullMarked
package dev.serai.broker.internal.embedded;

import org.jspecify.annotations.NullMarked;

/** Topics and subscriptions as users declare them, in serai.yaml and in endpoint URIs. */
@NullMarked
package dev.serai.broker.internal.topology;

import org.jspecify.annotations.NullMarked;

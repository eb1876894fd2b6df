/** Creates and updates the topics and subscriptions of URIs and of the topology file. None of this is API. */
@NullMarked
package dev.serai.camel.declare;

import org.jspecify.annotations.NullMarked;

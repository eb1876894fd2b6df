/** A Quarkus microservice with its own broker inside. */
@NullMarked
package dev.serai.examples.quarkus;

import org.jspecify.annotations.NullMarked;

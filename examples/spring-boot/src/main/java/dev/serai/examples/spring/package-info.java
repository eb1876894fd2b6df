/** Serai under Camel Spring Boot. */
@NullMarked
package dev.serai.examples.spring;

import org.jspecify.annotations.NullMarked;

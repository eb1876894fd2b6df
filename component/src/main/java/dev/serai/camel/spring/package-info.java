/** Loaded only by Spring Boot. */
@NullMarked
package dev.serai.camel.spring;

import org.jspecify.annotations.NullMarked;

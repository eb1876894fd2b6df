/** An order service on Spring Boot and PostgreSQL, with an outbox, a payment call that may fail, and a reminder. */
@NullMarked
package dev.serai.examples.orders;

import org.jspecify.annotations.NullMarked;

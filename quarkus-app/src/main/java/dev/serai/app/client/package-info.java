/** The commands that call a running Serai. They boot neither Quarkus nor Camel. */
@NullMarked
package dev.serai.app.client;

import org.jspecify.annotations.NullMarked;

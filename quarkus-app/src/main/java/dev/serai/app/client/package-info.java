/** What the commands that call a running server share. These commands start neither Quarkus nor Camel. */
@NullMarked
package dev.serai.app.client;

import org.jspecify.annotations.NullMarked;

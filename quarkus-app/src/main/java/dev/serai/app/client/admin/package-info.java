/** The commands with which an operator inspects and repairs a running broker. */
@NullMarked
package dev.serai.app.client.admin;

import org.jspecify.annotations.NullMarked;

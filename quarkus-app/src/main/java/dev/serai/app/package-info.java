/** The entry point of the {@code serai} command. The packages below this one hold its subcommands. */
@NullMarked
package dev.serai.app;

import org.jspecify.annotations.NullMarked;

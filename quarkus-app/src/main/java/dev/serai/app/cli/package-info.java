/** What all commands share: how they fail, how they write to a terminal, and the options that choose a broker. */
@NullMarked
package dev.serai.app.cli;

import org.jspecify.annotations.NullMarked;

/** Reads configuration files, so that every error can name its file, line and column. */
@NullMarked
package dev.serai.broker.internal.yaml;

import org.jspecify.annotations.NullMarked;

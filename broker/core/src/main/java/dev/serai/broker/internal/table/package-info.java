/** A table on disk, for tools that sort more than fits in memory. */
@NullMarked
package dev.serai.broker.internal.table;

import org.jspecify.annotations.NullMarked;

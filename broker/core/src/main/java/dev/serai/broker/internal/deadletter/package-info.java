/** The rules by which every backend logs and redrives dead letters. */
@NullMarked
package dev.serai.broker.internal.deadletter;

import org.jspecify.annotations.NullMarked;

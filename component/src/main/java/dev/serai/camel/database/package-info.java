/** Holds a publish until the Spring or JTA transaction of its thread is about to commit. */
@NullMarked
package dev.serai.camel.database;

import org.jspecify.annotations.NullMarked;

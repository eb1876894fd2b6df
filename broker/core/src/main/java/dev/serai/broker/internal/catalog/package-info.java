/** The parts of a backend's catalog of resources that do not depend on where it is stored. */
@NullMarked
package dev.serai.broker.internal.catalog;

import org.jspecify.annotations.NullMarked;

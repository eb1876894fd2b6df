/** A real PostgreSQL server for the tests and benchmarks of several modules. */
@NullMarked
package dev.serai.interop.postgres;

import org.jspecify.annotations.NullMarked;

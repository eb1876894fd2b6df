/** Real peers for the tests and benchmarks of several modules. */
@NullMarked
package dev.serai.interop;

import org.jspecify.annotations.NullMarked;

/** Measures Serai's gRPC server with Google's Java client. */
@NullMarked
package dev.serai.benchmarks.grpc;

import org.jspecify.annotations.NullMarked;

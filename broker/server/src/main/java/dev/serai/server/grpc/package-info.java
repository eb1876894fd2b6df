/** A gRPC server on Netty, for an application that has no HTTP server to serve the API on. */
@NullMarked
package dev.serai.server.grpc;

import org.jspecify.annotations.NullMarked;

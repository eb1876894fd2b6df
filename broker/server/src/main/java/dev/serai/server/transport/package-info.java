/** What gRPC and REST share: reading requests within the memory budget, sending responses, and ending the calls of clients that stall. */
@NullMarked
package dev.serai.server.transport;

import org.jspecify.annotations.NullMarked;

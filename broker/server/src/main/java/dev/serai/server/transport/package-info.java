/** What gRPC and REST share: reading requests within the memory budget, sending responses, and ending the calls of clients that stall. */
@NullMarked
package transport;

import org.jspecify.annotations.NullMarked;

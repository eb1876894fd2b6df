/** The connection to the server: its address, channels, stubs, retries and failures. */
@NullMarked
package dev.serai.remote.connection;

import org.jspecify.annotations.NullMarked;

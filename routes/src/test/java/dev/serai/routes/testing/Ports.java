package dev.serai.routes.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Finds ports for servers that stop and start again, or that never start. The ports lie below those that the system
 * hands out, and none is given twice, so no test that runs in parallel takes one while it is unused.
 */
public final class Ports {

    private static int next = ThreadLocalRandom.current().nextInt(15_000, 30_000);

    private Ports() {}

    /** A loopback port on which nothing listens. */
    public static synchronized int free() {
        while (true) {
            try (ServerSocket socket = new ServerSocket(next++, 1, InetAddress.getLoopbackAddress())) {
                return socket.getLocalPort();
            } catch (BindException e) {
                // Another process has this one.
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}

package dev.serai.app;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;

/** Finds ports for programs that must be told their port before they start. */
final class Ports {

    private Ports() {}

    /**
     * Returns a port of the loopback address on which nothing listens. It is left in TCP's state TIME_WAIT. For about a
     * minute the system then gives it to no other test that asks for any free port, but a server can still bind it.
     */
    static int reserve() throws IOException {
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                Socket client = new Socket(server.getInetAddress(), server.getLocalPort())) {
            // The side that closes first is the one that enters TIME_WAIT.
            server.accept().close();
            return client.getPort();
        }
    }
}

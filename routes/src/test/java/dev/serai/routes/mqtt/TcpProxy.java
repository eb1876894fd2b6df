package dev.serai.routes.mqtt;

import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;

/** A TCP proxy on loopback in front of an MQTT broker, whose connections a test can cut. */
final class TcpProxy implements AutoCloseable {

    /** In a CONNECT of under 128 bytes, this is where the protocol version is. */
    private static final int VERSION_OFFSET = 8;

    private static final byte[] UNACCEPTABLE_PROTOCOL_VERSION = {0x20, 2, 0, 1};

    private final ServerSocket server = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final List<Socket> sockets = new ArrayList<>();
    private boolean cut;

    /** With {@code refusesVersion5}, it answers an MQTT 5 client as the 3.1.1 standard tells a broker to. */
    TcpProxy(int target, boolean refusesVersion5) throws IOException {
        inBackground(() -> {
            while (true) {
                Socket client = server.accept();
                inBackground(() -> relay(client, target, refusesVersion5));
            }
        });
    }

    int port() {
        return server.getLocalPort();
    }

    synchronized void cut() throws IOException {
        cut = true;
        for (Socket socket : sockets) {
            socket.close();
        }
    }

    synchronized void restore() {
        cut = false;
    }

    @Override
    public void close() throws IOException {
        server.close();
        cut();
    }

    private long relay(Socket client, int target, boolean refusesVersion5) throws IOException {
        try (client) {
            byte[] start = client.getInputStream().readNBytes(VERSION_OFFSET + 1);
            if (refusesVersion5 && start[VERSION_OFFSET] == 5) {
                client.getOutputStream().write(UNACCEPTABLE_PROTOCOL_VERSION);
                return client.getInputStream().transferTo(OutputStream.nullOutputStream());
            }
            try (Socket broker = open(client, target)) {
                broker.getOutputStream().write(start);
                inBackground(() -> {
                    try (client) {
                        return broker.getInputStream().transferTo(client.getOutputStream());
                    }
                });
                return client.getInputStream().transferTo(broker.getOutputStream());
            }
        }
    }

    private synchronized Socket open(Socket client, int target) throws IOException {
        if (cut) {
            throw new IOException("The link is cut");
        }
        Socket broker = new Socket(InetAddress.getLoopbackAddress(), target);
        sockets.addAll(List.of(client, broker));
        return broker;
    }

    /** Each task ends with the exception of a closed socket, which nobody needs to see. */
    private static void inBackground(Callable<Long> task) {
        Thread thread = new Thread(new FutureTask<>(task));
        thread.setDaemon(true);
        thread.start();
    }
}

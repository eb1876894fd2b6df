package dev.serai.contract;

import com.google.common.net.InetAddresses;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** A TCP proxy on the loopback address, which can be cut as a network is: nothing is refused, and nothing arrives. */
final class TcpProxy implements AutoCloseable {

    private final ServerSocket listener;
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private volatile CountDownLatch restored = new CountDownLatch(0);

    TcpProxy() {
        try {
            listener = new ServerSocket(0, 200, InetAddresses.forString("127.0.0.1"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    String address() {
        return "127.0.0.1:" + listener.getLocalPort();
    }

    void forwardTo(int port) {
        var unused = threads.submit(() -> {
            while (true) {
                Socket client = listener.accept();
                Socket server = new Socket(listener.getInetAddress(), port);
                threads.execute(() -> copy(client, server));
                threads.execute(() -> copy(server, client));
            }
        });
    }

    void cut() {
        restored = new CountDownLatch(1);
    }

    /** What was sent meanwhile arrives now, even if its sender has given up on it. */
    void restore() {
        restored.countDown();
    }

    /** What was sent meanwhile is lost, along with every connection. */
    void restoreWithLosses() throws IOException {
        dropConnections();
        restore();
    }

    @Override
    public void close() throws IOException {
        listener.close();
        dropConnections();
        threads.shutdownNow();
    }

    private void dropConnections() throws IOException {
        for (Socket socket : sockets) {
            socket.close();
        }
    }

    private void copy(Socket from, Socket to) {
        sockets.add(from);
        byte[] buffer = new byte[16 << 10];
        try (from;
                to) {
            to.setTcpNoDelay(true);
            for (int read = 0; read >= 0; ) {
                to.getOutputStream().write(buffer, 0, read);
                read = from.getInputStream().read(buffer);
                restored.await();
            }
        } catch (IOException | InterruptedException ended) {
            // Both ends are closed, which is all that either needs to know.
        } finally {
            sockets.remove(from);
        }
    }
}

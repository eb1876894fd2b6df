package dev.serai.examples.orders;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * A stand-in for the payment service. It declines the card {@code stolen}, answers the first request for the card
 * {@code busy} with 429, and makes one charge for each idempotency key. It needs only the JDK, so {@code java} can run this file.
 */
final class FakePayments {

    /** The idempotency key of each request. */
    final List<String> requests = new CopyOnWriteArrayList<>();

    /** The idempotency key of each charge. */
    final List<String> charges = new CopyOnWriteArrayList<>();

    private int port;
    private HttpServer server;

    /** With port 0, the first start chooses a free one. */
    FakePayments(int port) {
        this.port = port;
    }

    public static void main(String... args) throws IOException {
        new FakePayments(8081).start();
    }

    void start() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 0);
        port = server.getAddress().getPort();
        server.createContext("/charges", this::answer);
        server.start();
    }

    void stop() {
        server.stop(0);
    }

    String url() {
        return "http://127.0.0.1:" + port;
    }

    private void answer(HttpExchange exchange) throws IOException {
        try (exchange) {
            String key = exchange.getRequestHeaders().getFirst("Idempotency-Key");
            String json = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
            requests.add(key);
            if (json.contains("\"stolen\"")) {
                exchange.sendResponseHeaders(402, -1);
            } else if (json.contains("\"busy\"") && Collections.frequency(requests, key) == 1) {
                exchange.getResponseHeaders().set("Retry-After", "5");
                exchange.sendResponseHeaders(429, -1);
            } else {
                if (!charges.contains(key)) {
                    charges.add(key);
                    System.out.println("Charged " + key);
                }
                exchange.sendResponseHeaders(204, -1);
            }
        }
    }
}

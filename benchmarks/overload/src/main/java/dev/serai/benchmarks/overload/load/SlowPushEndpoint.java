package dev.serai.benchmarks.overload.load;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.protobuf.UnsafeByteOperations;
import com.google.pubsub.v1.PushConfig;
import com.google.pubsub.v1.Subscription;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.serai.benchmarks.overload.client.Clients;
import dev.serai.benchmarks.overload.client.Messages;
import dev.serai.benchmarks.overload.client.Receipts;
import dev.serai.benchmarks.overload.client.TopicClient;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Push subscriptions with messages of 200 KB, whose endpoint takes a second to answer. */
final class SlowPushEndpoint implements Load {
    private final Clients clients;
    private final Size size;
    private final TopicClient topic;
    private final List<Receipts> subscriptions = new ArrayList<>();
    private final ScheduledExecutorService threads = Executors.newScheduledThreadPool(4);

    SlowPushEndpoint(Clients clients, Size size) {
        this.clients = clients;
        this.size = size;
        topic = clients.topic("push", Messages.ofLength(200_000));
        clients.onClose(threads::shutdownNow);
    }

    @Override
    public void prepare() throws Exception {
        HttpServer endpoint = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 4096);
        endpoint.setExecutor(threads);
        endpoint.start();
        clients.onClose(() -> endpoint.stop(0));
        topic.create();
        for (int i = 0; i < size.count(); i++) {
            String id = "push-" + i;
            String url = "http://%s:%d/%s/"
                    .formatted(Clients.HOST, endpoint.getAddress().getPort(), id);
            Receipts receipts = topic.subscribe(
                    id,
                    Subscription.newBuilder()
                            .setPushConfig(PushConfig.newBuilder().setPushEndpoint(url)));
            endpoint.createContext("/" + id + "/", exchange -> receive(exchange, receipts));
            subscriptions.add(receipts);
        }
    }

    @Override
    public void run() throws Exception {
        topic.publish(size.messages());
        Receipts.awaitAll(subscriptions);
    }

    private void receive(HttpExchange exchange, Receipts receipts) throws IOException {
        String json = new String(exchange.getRequestBody().readAllBytes(), ISO_8859_1);
        receipts.add(
                Integer.parseInt(field(json, Messages.NUMBER)),
                UnsafeByteOperations.unsafeWrap(Base64.getDecoder().decode(field(json, "data"))));
        var unused = threads.schedule(
                () -> {
                    try (exchange) {
                        exchange.sendResponseHeaders(204, -1);
                    }
                    return true;
                },
                1,
                TimeUnit.SECONDS);
    }

    /** Finds a string that has no escapes. A JSON parser would take as much CPU as the app does. */
    private static String field(String json, String name) {
        int start = json.indexOf('"', json.indexOf(':', json.indexOf('"' + name + '"'))) + 1;
        return json.substring(start, json.indexOf('"', start));
    }
}

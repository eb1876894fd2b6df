package dev.serai.benchmarks.overload.client;

import static com.google.common.base.Preconditions.checkState;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.pubsub.v1.PubsubMessage;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Base64;
import java.util.Set;

/** Publishes through the app's REST API. It retries the statuses that Google's clients retry, and no others. */
public final class RestClient {
    private static final Set<Integer> RETRIED = Set.of(429, 499, 500, 503, 504);

    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final int port;
    private final Tally tally;

    public RestClient(int port, Tally tally) {
        this.port = port;
        this.tally = tally;
    }

    /** The path of a publish to this topic. */
    public static String path(String topic) {
        return "/v1/" + topic + ":publish";
    }

    /** The body of a request that publishes this message. */
    public static byte[] body(PubsubMessage message) {
        return "{\"messages\": [{\"attributes\": %s, \"data\": \"%s\"}]}"
                .formatted(
                        new Gson().toJson(message.getAttributesMap()),
                        Base64.getEncoder().encodeToString(message.getData().toByteArray()))
                .getBytes(UTF_8);
    }

    void publish(String topic, PubsubMessage message) throws InterruptedException {
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://" + Clients.HOST + ":" + port + path(topic)))
                .timeout(Duration.ofMinutes(1))
                .POST(HttpRequest.BodyPublishers.ofByteArray(body(message)))
                .build();
        for (int attempt = 0; ; attempt++) {
            try {
                HttpResponse<String> response = http.send(request, HttpResponse.BodyHandlers.ofString());
                int status = response.statusCode();
                if (status == 200) {
                    tally.countAnswer();
                    return;
                }
                checkState(RETRIED.contains(status), "REST got a status that is not retried: %s", response.body());
                tally.countRetry("HTTP " + status);
            } catch (IOException e) {
                tally.countRetry("HTTP without an answer");
            }
            Connection.backOff(attempt);
        }
    }
}

package dev.serai.app;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BridgesIT {

    @TempDir
    Path dir;

    /** Each client has to load, and to get as far as the network, for its bridge to name the address. */
    @Test
    void sourcesThatAreDownShowInHealthAndMetricsWhileTheRestCarriesOn() throws Exception {
        String nowhere = "127.0.0.1:" + Ports.reserve();
        Files.writeString(Files.createDirectory(dir.resolve("inbox")).resolve("a.txt"), "a");
        Files.writeString(dir.resolve("serai.yaml"), """
                topics:
                  events: {subscriptions: {reader: {}}}
                bridges:
                  kafka:
                    from: {kafka: {brokers: "NOWHERE", topic: clicks, options: {default.api.timeout.ms: 1000, request.timeout.ms: 1000}}}
                    to: {topic: events}
                  kinesis:
                    from:
                      kinesis:
                        {stream: events, region: us-east-1, endpoint: "http://NOWHERE", options: {accessKey: dummy, secretKey: hunter2}}
                    to: {topic: events}
                  mqtt:
                    from: {mqtt: {url: "tcp://NOWHERE", topic: "#", options: {username: serai, password: hunter2}}}
                    to: {topic: events}
                  gcs:
                    from: {gcs: {bucket: uploads, endpoint: "http://NOWHERE"}}
                    to: {topic: events}
                routes: [folder.yaml]
                """.replace("NOWHERE", nowhere));
        Files.writeString(dir.resolve("folder.yaml"), """
                - templatedRoute:
                    routeTemplateRef: gcs-to-pubsub
                    parameters:
                      - {name: name, value: folder}
                      - {name: toTopic, value: events}
                      - {name: settleTime, value: 0s}
                      - {name: folder, value: "{{serai.dir}}/inbox"}
                """);

        try (SeraiProcess serai = new SeraiProcess(dir, "run", "--port", "0");
                AppClients clients = new AppClients(serai.awaitPort())) {

            serai.eventually(() -> assertThat(get(clients, "/q/health/ready"))
                    .containsPattern("\"kafka\": \"DOWN: .*" + nowhere)
                    .containsPattern("\"kinesis\": \"DOWN: .*Connection refused")
                    .containsPattern("\"mqtt\": \"DOWN: .*Connection refused")
                    .containsPattern("\"gcs\": \"DOWN: .*Connection refused")
                    .contains("\"folder\": \"RUNNING\""));
            serai.eventually(() -> assertThat(get(clients, "/q/metrics"))
                    .contains(
                            "serai_bridge_up{bridge=\"mqtt\",source=\"mqtt\"} 0.0",
                            "serai_bridge_lag_records{bridge=\"mqtt\",source=\"mqtt\"} NaN",
                            "serai_bridge_up{bridge=\"folder\",source=\"gcs\"} 1.0",
                            "serai_bridge_published_total{bridge=\"folder\",source=\"gcs\"} 1.0"));
            serai.stop();

            assertThat(serai.stdout()).contains("Stopped").doesNotContain("hunter2");
            assertThat(serai.stdout().lines()).hasSizeLessThan(20);
        }
    }

    private static String get(AppClients clients, String path) throws Exception {
        HttpResponse<String> response = clients.get(path);
        assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
        return response.body();
    }
}

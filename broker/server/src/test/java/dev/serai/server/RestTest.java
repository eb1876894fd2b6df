package dev.serai.server;

import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.protobuf.ByteString;
import com.google.protobuf.util.JsonFormat;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.PullResponse;
import com.google.pubsub.v1.ReceivedMessage;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RestTest extends ServerFixture {

    private RestClient client;

    @BeforeEach
    void transcode() {
        client = new RestClient(broker, false, budget);
        subscribe();
    }

    @AfterEach
    void closeApi() {
        client.close();
    }

    @Test
    void aFilterWorksWhicheverWayItWasCreated() {
        String filter = "attributes.zone = \"eu\"";
        String byGrpc = subscribe(
                        settings -> settings.setName(SUBSCRIPTION + "-grpc").setFilter(filter))
                .getName();
        ok("PUT", SUBSCRIPTION + "-rest", "{'topic': '" + TOPIC + "', 'filter': 'attributes.zone = \\'eu\\''}");

        ok(
                "POST",
                TOPIC + ":publish",
                "{'messages': [{'data': 'dXM='}, {'data': 'ZXU=', 'attributes': {'zone': 'eu'}}]}");

        assertThat(texts(pull(byGrpc))).containsExactly("eu");
        assertThat(texts(pull(SUBSCRIPTION + "-rest"))).containsExactly("eu");
    }

    @Test
    void aFilterIsMeasuredInBytes() {
        String value = "é".repeat(120);

        assertRefused(
                        INVALID_ARGUMENT,
                        () -> subscribe(settings -> settings.setFilter("attributes.k = \"" + value + "\"")))
                .contains("257");
        assertThat(refusal(
                        400,
                        "PUT",
                        SUBSCRIPTION + "2",
                        "{'topic': '" + TOPIC + "', 'filter': 'attributes.k = \\'" + value + "\\''}"))
                .contains("257");
    }

    @Test
    void aMessageIsPulledAndAckedInEitherSpelling() {
        publish("hi");

        JsonObject received = ok("POST", SUBSCRIPTION + ":pull", "{'max_messages': 1}")
                .getAsJsonArray("receivedMessages")
                .get(0)
                .getAsJsonObject();
        JsonObject acked = ok("POST", SUBSCRIPTION + ":acknowledge", "{'ackIds': [" + received.get("ackId") + "]}");

        assertThat(received.getAsJsonObject("message").get("data").getAsString())
                .isEqualTo("aGk=");
        assertThat(received.keySet()).doesNotContain("deliveryAttempt");
        assertThat(acked.keySet()).isEmpty();
        assertThat(ok("POST", SUBSCRIPTION + ":pull", "{'maxMessages': 1, 'returnImmediately': true}")
                        .keySet())
                .isEmpty();
        assertThat(status().backlogMessages()).isZero();
    }

    @Test
    void aPullWhoseClientLeftTakesNothing() {
        RestClient.Exchange left = client.open("POST", "/v1/" + SUBSCRIPTION + ":pull", Map.of())
                .send(ByteString.copyFromUtf8("{\"maxMessages\": 1}"));

        left.leave();
        publish("for another");

        assertThat(texts(pull(SUBSCRIPTION))).containsExactly("for another");
    }

    @Test
    void thePathQueryAndBodyEachFillTheirFields() {
        String project = "projects/example.com:shop";
        ok("PUT", project + "/topics/a+b%25c", "");
        ok("PUT", project + "/topics/zzz", "\uFEFF{'labels': {'a': 'b'}}\r\n");

        JsonObject page = ok("GET", project + "/topics?pageSize=1&$alt=json;enum-encoding=int", "");
        JsonObject next = ok(
                "GET",
                project + "/topics?page_token=" + page.get("nextPageToken").getAsString(),
                "");
        JsonObject patched = ok(
                "PATCH",
                SUBSCRIPTION,
                "{'subscription': {'ackDeadlineSeconds': 30}, 'updateMask': 'ackDeadlineSeconds'}");
        JsonObject schema = ok(
                "POST",
                PROJECT + "/schemas?schemaId=order",
                "{'type': 'PROTOCOL_BUFFER', 'definition': 'message Order {}'}");

        assertThat(page.get("topics").toString()).isEqualTo("[{\"name\":\"" + project + "/topics/a+b%c\"}]");
        assertThat(next.get("topics").toString()).contains("zzz", "\"a\":\"b\"").doesNotContain("a+b");
        assertThat(patched.get("ackDeadlineSeconds").getAsInt()).isEqualTo(30);
        assertThat(schema.get("name").getAsString()).isEqualTo(PROJECT + "/schemas/order");
        assertThat(ok("GET", PROJECT + "/schemas/order:listRevisions?view=FULL", "")
                        .toString())
                .contains("message Order");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {'messages': [{'data': 'aGk='}, {'data': '!!'}]}     | messages[1].data must be base64
            {'messages': [{'data': 'aGk=', 'atributes': {}}]}    | messages[0].atributes is not a field of PubsubMessage. Did you mean 'attributes'?
            {'messages': [{'attributes': {'a': {}}}]}            | messages[0].attributes must be an object whose values are strings
            {'messages': [{'data': 'aGk=', 'publishTime': 'x'}]} | messages[0].publishTime must be a time
            {'messages': {'data': 'aGk='}}                       | messages must be a list
            {'messages': [{'data': aGk=}]}                       | not valid JSON at messages[0].data
            {'messages': [{'data': 'aGk='}]                      | not valid JSON
            {'messages': [{'data': 'aGk='}]} and more            | not valid JSON
            [{'data': 'aGk='}]                                   | not a JSON object
            """)
    void aWrongBodyNamesItsFieldAndChangesNothing(String body, String sentence) {
        assertThat(refusal(400, "POST", TOPIC + ":publish", body)).contains(sentence);
        assertThat(status().backlogMessages()).isZero();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            409 | PUT  | /topics/orders              | already exists
            404 | GET  | /topics/ordrs               | Did you mean 'orders'?
            404 | GET  | /topics/orders:publish      | takes POST, not GET
            404 | GET  | /queues                     | no method at this path
            501 | GET  | /topics/orders:getIamPolicy | no IAM
            400 | GET  | /topics?pageSize=many       | pageSize must be a whole number
            400 | GET  | /topics?colour=red          | colour is not a field
            400 | GET  | /topics/a%zz                | percent sign
            """)
    void aWrongCallGetsGooglesStatus(int status, String method, String path, String sentence) {
        assertThat(refusal(status, method, PROJECT + path, "")).contains(sentence);
    }

    @Test
    void aBodyThatWouldCostTooMuchIsRefused() throws Exception {
        String publish = TOPIC + ":publish";

        assertThat(refusal(400, "POST", publish, "{'messages': " + "[".repeat(100_000)))
                .contains("messages");
        assertThat(refusal(400, "POST", publish, "{'messages': [" + "{},".repeat(200_000) + "{}]}"))
                .contains("too many values at messages");
        assertThat(refusal(400, "PUT", TOPIC + "2", "{'labels': {'a': '" + "b".repeat(2_000_000) + "'}}"))
                .contains("too long for any field");
        assertThat(send("POST", publish, ByteString.copyFrom(new byte[17 << 20]), Map.of())
                        .json())
                .contains("larger than");
        assertThat(send("POST", publish, gzip(new byte[17 << 20]), Map.of("Content-Encoding", "gzip"))
                        .json())
                .contains("larger than");
        assertThat(send("POST", publish, ByteString.fromHex("7bff7d"), Map.of()).json())
                .contains("not UTF-8");
    }

    @ParameterizedTest
    @ValueSource(strings = {"+/8=", "+/8", "-_8=", "-_8", "+\\/8\\u003d"})
    void dataMayBeInAnyBase64ThatJsonCanSpell(String data) {
        ok(
                "POST",
                TOPIC + ":publish",
                "\uFEFF{'messages': [{'attributes': {'data': 'é'}, 'data': null}, {'data' : '" + data + "'}]}");

        List<ReceivedMessage> received = pull(SUBSCRIPTION);

        assertThat(received.get(0).getMessage().getAttributesMap()).isEqualTo(Map.of("data", "é"));
        assertThat(received)
                .map(one -> one.getMessage().getData())
                .containsExactly(ByteString.EMPTY, ByteString.fromHex("fbff"));
    }

    @Test
    void messagesOfAnySizeArePublishedAndPulledAsProtobufPrintsThem() throws Exception {
        Random random = new Random(1);
        List<PubsubMessage> messages = IntStream.of(0, 1, 2, 3, 12_287, 12_288, 12_289, 700_000, 5)
                .mapToObj(size -> {
                    byte[] data = new byte[size];
                    random.nextBytes(data);
                    return PubsubMessage.newBuilder()
                            .setData(ByteString.copyFrom(data))
                            .putAttributes("n", "\n\"" + size)
                            .build();
                })
                .toList();
        ByteString body = ByteString.copyFromUtf8(JsonFormat.printer().print(request(messages)));

        assertThat(send("POST", TOPIC + ":publish", body, Map.of("Content-Length", "" + body.size()))
                        .status())
                .isEqualTo(200);
        String json =
                send("POST", SUBSCRIPTION + ":pull", "{'maxMessages': 100}").json();

        PullResponse.Builder pulled = PullResponse.newBuilder();
        JsonFormat.parser().merge(json, pulled);
        assertThat(json).isEqualTo(JsonFormat.printer().print(pulled) + "\n");
        assertThat(pulled.getReceivedMessagesList())
                .map(one -> one.getMessage().toBuilder()
                        .clearMessageId()
                        .clearPublishTime()
                        .build())
                .isEqualTo(messages);
    }

    @Test
    void peeksAtALargeMessageTakeTurns() {
        publisher.publish(request(List.of(zeros(3_000_000))));
        budget.setCapacity(4 << 20);
        ByteString peek = ByteString.copyFromUtf8("{\"subscription\": \"billing\"}");

        List<RestClient.Exchange> peeks = Stream.generate(
                        () -> client.open("POST", "/admin/v1/peek", Map.of("Content-Type", "application/json"))
                                .send(peek))
                .limit(4)
                .toList();

        assertThat(peeks).allMatch(one -> one.answer().json().contains('"' + "A".repeat(4_000_000) + '"'));
    }

    @Test
    void googlesJavaClientsMayCompressAndDisguiseAPatch() throws Exception {
        byte[] patch = "{\"topic\": {\"labels\": {\"a\": \"b\"}}, \"updateMask\": \"labels\"}".getBytes(UTF_8);

        send("POST", TOPIC, gzip(patch), Map.of("Content-Encoding", "gzip", "X-HTTP-Method-Override", "PATCH"));

        assertThat(broker.getTopic(TOPIC).join().getLabelsMap()).containsEntry("a", "b");
    }

    @Test
    void anExactlyOnceFailureHasItsDetails() {
        subscribe(settings -> settings.setName(SUBSCRIPTION + "-once").setEnableExactlyOnceDelivery(true));

        RestClient.Answer response = send("POST", SUBSCRIPTION + "-once:acknowledge", "{'ackIds': ['stale']}");

        assertThat(JsonParser.parseString(response.json())).isEqualTo(JsonParser.parseString("""
                {"error": {
                  "code": 400,
                  "message": "1 of ack_ids had expired or were not valid; the rest took effect.",
                  "status": "INVALID_ARGUMENT",
                  "details": [{
                    "@type": "type.googleapis.com/google.rpc.ErrorInfo",
                    "reason": "EXACTLY_ONCE_ACKID_FAILURE",
                    "domain": "pubsub.googleapis.com",
                    "metadata": {"stale": "PERMANENT_FAILURE_INVALID_ACK_ID"}}]}}
                """));
    }

    private JsonObject ok(String method, String path, String body) {
        return answer(200, method, path, body);
    }

    private String refusal(int status, String method, String path, String body) {
        return answer(status, method, path, body)
                .getAsJsonObject("error")
                .get("message")
                .getAsString();
    }

    private JsonObject answer(int status, String method, String path, String body) {
        RestClient.Answer response = send(method, path, body);
        assertThat(response.status()).as(response.json()).isEqualTo(status);
        return JsonParser.parseString(response.json()).getAsJsonObject();
    }

    /** In the body, a single quote stands for a double one. */
    private RestClient.Answer send(String method, String path, String body) {
        return send(method, path, ByteString.copyFromUtf8(body.replace('\'', '"')), Map.of());
    }

    private RestClient.Answer send(String method, String path, ByteString body, Map<String, String> headers) {
        return client.open(method, "/v1/" + path, headers).send(body).answer();
    }

    private static ByteString gzip(byte[] bytes) throws IOException {
        ByteString.Output compressed = ByteString.newOutput();
        try (OutputStream output = new GZIPOutputStream(compressed)) {
            output.write(bytes);
        }
        return compressed.toByteString();
    }
}

package dev.serai.benchmarks.overload.load;

import static java.util.stream.Collectors.joining;

import com.google.protobuf.ByteString;
import com.google.pubsub.v1.CreateSchemaRequest;
import com.google.pubsub.v1.Encoding;
import com.google.pubsub.v1.Schema;
import com.google.pubsub.v1.SchemaServiceGrpc;
import com.google.pubsub.v1.SchemaSettings;
import com.google.pubsub.v1.Topic;
import dev.serai.benchmarks.overload.client.Clients;
import dev.serai.benchmarks.overload.client.Connection;
import dev.serai.benchmarks.overload.client.Parallel;
import dev.serai.benchmarks.overload.client.TopicClient;
import java.util.stream.IntStream;

/** Connections that publish 5 MB of JSON at a time to a topic with an Avro schema, which is slow to check. */
final class SchemaChecks implements Load {
    private static final String DEFINITION = """
            {"type": "record", "name": "Order", "fields": [{"name": "lines", "type": {"type": "array", "items":
              {"type": "record", "name": "Line", "fields":
                [{"name": "sku", "type": "string"}, {"name": "count", "type": "int"}]}}}]}
            """;

    private final Clients clients;
    private final Size size;
    private final TopicClient topic;

    SchemaChecks(Clients clients, Size size) {
        this.clients = clients;
        this.size = size;
        ByteString order = ByteString.copyFromUtf8(IntStream.range(0, 170_000)
                .mapToObj(line -> "{\"sku\":\"a" + line + "\",\"count\":" + line % 1000 + "}")
                .collect(joining(",", "{\"lines\":[", "]}")));
        topic = clients.topic("schema", number -> order);
    }

    @Override
    public void prepare() throws Exception {
        clients.connect()
                .call(
                        SchemaServiceGrpc.getCreateSchemaMethod(),
                        CreateSchemaRequest.newBuilder()
                                .setParent(Clients.PROJECT)
                                .setSchemaId("order")
                                .setSchema(Schema.newBuilder()
                                        .setType(Schema.Type.AVRO)
                                        .setDefinition(DEFINITION))
                                .build());
        topic.create(Topic.newBuilder()
                .setSchemaSettings(SchemaSettings.newBuilder()
                        .setSchema(Clients.PROJECT + "/schemas/order")
                        .setEncoding(Encoding.JSON)));
        clients.consume(topic.subscribe("schema"));
    }

    @Override
    public void run() throws Exception {
        Parallel.run(size.count(), index -> {
            Connection connection = clients.connect();
            for (int i = 0; i < size.messages(); i++) {
                topic.publishOne(connection);
            }
        });
    }
}

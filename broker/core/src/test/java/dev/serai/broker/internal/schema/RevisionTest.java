package dev.serai.broker.internal.schema;

import static com.google.pubsub.v1.Encoding.BINARY;
import static com.google.pubsub.v1.Encoding.JSON;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.google.protobuf.ByteString;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.TextFormat;
import com.google.protobuf.util.JsonFormat;
import com.google.pubsub.v1.Encoding;
import com.google.pubsub.v1.Schema;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.apache.avro.SchemaCompatibility;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.Encoder;
import org.apache.avro.io.EncoderFactory;
import org.apache.avro.util.RandomData;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RevisionTest {

    private static final String EVERY_AVRO_TYPE = """
            {"type": "record", "name": "All", "namespace": "shop", "fields": [
              {"name": "a", "type": "int"}, {"name": "b", "type": "long"}, {"name": "c", "type": "float"},
              {"name": "d", "type": "double"}, {"name": "e", "type": "boolean"}, {"name": "f", "type": "bytes"},
              {"name": "g", "type": {"type": "fixed", "name": "Three", "size": 3}},
              {"name": "h", "type": {"type": "enum", "name": "Size", "symbols": ["S", "M"]}},
              {"name": "i", "type": {"type": "array", "items": ["null", "string", "Three"]}},
              {"name": "j", "type": {"type": "map", "values": "int"}}, {"name": "k", "type": ["null", "All"]}]}""";

    private static final String ORDER = """
            syntax = "proto3";
            package shop;
            option java_package = "com.example.shop";
            message Order {
              enum Size { S = 0; M = 1; }
              message Line { string sku = 1 [json_name = "code"]; }
              string order_id = 1; uint64 total = 2; repeated sint32 counts = 3; Size size = 4;
              map<int32, Line> lines = 5; Order parent = 6; optional bytes blob = 7; float weight = 8;
              oneof payment { bool cash = 9; fixed32 card = 10; }
            }""";

    private static final AtomicBoolean TRAP_SPRUNG = new AtomicBoolean();

    @Test
    void acceptsWhatAvroWritesAndNothingShorterOrLonger() throws Exception {
        Revision revision = avro(EVERY_AVRO_TYPE);
        var schema = new org.apache.avro.Schema.Parser().parse(EVERY_AVRO_TYPE);
        for (Object datum : new RandomData(schema, 50, 7L)) {
            for (int kind = 0; kind < 3; kind++) {
                ByteString.Output out = ByteString.newOutput();
                Encoder encoder =
                        switch (kind) {
                            case 0 -> EncoderFactory.get().jsonEncoder(schema, out);
                            case 1 -> EncoderFactory.get().binaryEncoder(out, null);
                            default -> EncoderFactory.get().blockingBinaryEncoder(out, null);
                        };
                new GenericDatumWriter<>(schema).write(datum, encoder);
                encoder.flush();
                assertFitsExactly(revision, out.toByteString(), kind == 0 ? JSON : BINARY);
            }
        }
    }

    @Test
    void acceptsWhatProtobufWritesAndNothingShorterOrLonger() throws Exception {
        DynamicMessage.Builder order = DynamicMessage.newBuilder(ProtoSource.parse(ORDER));
        TextFormat.merge("""
                order_id: 'é' total: 18446744073709551615 counts: [-1, 2] size: M lines {key: 1 value {sku: 'a'}}
                parent {cash: true} blob: '\\377' weight: 3.4028235e38 card: 4294967295""", order);
        String json = JsonFormat.printer().print(order);

        assertThat(json).contains("\"code\"", "\"orderId\"");
        assertFitsExactly(proto(ORDER), order.build().toByteString(), BINARY);
        assertFitsExactly(proto(ORDER), ByteString.copyFromUtf8(json), JSON);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            "string"                            | feffffff0f     | cut short
            "bytes"                             | feffffffffff01 | a length is out of range
            "string"                            | 02ff           | not UTF-8
            "boolean"                           | 02             | neither 0 nor 1
            "int"                               | 8080808010     | an int is out of range
            ["null", "int"]                     | 04             | branch is out of range
            {"type": "array", "items": "null"}  | feffffff0f00   | far more values
            {"type": "array", "items": "int"}   | 01060200       | not of the size
            """)
    void refusesHostileAvroBinary(String definition, String hex, String reason) {
        assertThat(refusal(() -> avro(definition).validate(hex(hex), BINARY))).contains(reason);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {"a": 1}                       | lacks the field b
            {"a": 1, "b": null, "c": 1}    | $.c is not a field
            {"a": 1, "a": 1}               | $.a is given twice
            {"a": 1.5, "b": null}          | $.a must be an int
            {"a": 2147483648, "b": null}   | $.a must be an int
            {"a": 1, "b": "hunter2"}       | $.b must be wrapped
            {"a": 1, "b": {"int": 1}}      | names no branch
            {a: 1, b: null}                | not well-formed JSON
            """)
    void saysWhereAvroJsonIsWrong(String json, String reason) {
        Revision revision = avro(record("{'name': 'a', 'type': 'int'}, {'name': 'b', 'type': ['null', 'string']}"));
        assertThat(refusal(() -> revision.validate(ByteString.copyFromUtf8(json), JSON)))
                .contains(reason)
                .doesNotContain("hunter2");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            BINARY | 0affffffff07                   | cut short
            BINARY | 32ffffffff07                   | cut short
            BINARY | 0a01ff                         | malformed
            BINARY | 5801                           | no field numbered 11
            BINARY | 0801                           | order_id holds a value of another type
            JSON   | {"total": "1e999999999"}       | $.total is not a valid UINT64
            JSON   | {"total": 1e-999999999}        | $.total is not a valid UINT64
            JSON   | {"total": -1}                  | $.total is not a valid UINT64
            JSON   | {"counts": [1, 2147483648]}    | $.counts[1] is not a valid SINT32
            JSON   | {"size": "XL"}                 | $.size is not a valid ENUM
            JSON   | {"blob": "!"}                  | $.blob is not a valid BYTES
            JSON   | {"lines": {"one": {}}}         | is not a valid INT32
            JSON   | {"cash": true, "card": 1}      | second choice of payment
            JSON   | {"orderId": "", "order_id": ""} | given twice
            JSON   | {"colour": 1}                  | $.colour is not a field of Order
            """)
    void saysWhereAProtobufPayloadIsWrong(Encoding encoding, String text, String reason) {
        ByteString payload = encoding == JSON ? ByteString.copyFromUtf8(text) : hex(text);
        assertThat(refusal(() -> proto(ORDER).validate(payload, encoding))).contains(reason);
    }

    @Test
    void proto2NeedsItsRequiredFieldsAndKnownEnumValues() {
        Revision revision = proto("message M { enum E { A = 1; } required E e = 1; }");
        revision.validate(hex("0801"), BINARY);
        assertThat(refusal(() -> revision.validate(hex("0802"), BINARY))).contains("no value of its enum");
        assertThat(refusal(() -> revision.validate(hex(""), BINARY))).contains("required field M.e");
        assertThat(refusal(() -> revision.validate(hex("7b7d"), JSON))).contains("required field M.e");
    }

    @Test
    void refusesDeepNestingInEveryForm() throws SchemaViolation {
        Revision list = avro(record("{'name': 'next', 'type': ['null', 'R']}"));
        DynamicMessage deep = DynamicMessage.getDefaultInstance(ProtoSource.parse(ORDER));
        for (int i = 0; i < 200; i++) {
            deep = deep.newBuilderForType()
                    .setField(deep.getDescriptorForType().findFieldByName("parent"), deep)
                    .build();
        }
        ByteString nested = deep.toByteString();

        assertThat(List.<Runnable>of(
                        () -> list.validate(hex("02".repeat(100_000)), BINARY),
                        () -> list.validate(ByteString.copyFromUtf8("{\"next\":{\"R\":".repeat(100_000)), JSON),
                        () -> proto(ORDER).validate(nested, BINARY),
                        () -> proto(ORDER).validate(ByteString.copyFromUtf8("{\"parent\":".repeat(100_000)), JSON)))
                .allSatisfy(check -> assertThat(refusal(check)).contains("more than 100 levels"));
        assertThat(refusal(() -> avro("[".repeat(100_000)))).contains("not valid");
        assertThat(refusal(() -> proto("message A{".repeat(30_000)))).contains("nested too deeply");
    }

    @Test
    void aClassThatAnAvroSchemaNamesIsLeftAlone() {
        avro("{'type': 'string', 'java-class': '" + Trap.class.getName() + "'}").validate(hex("0261"), BINARY);
        assertThat(TRAP_SPRUNG).isFalse();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            import "google/protobuf/any.proto"; message A {}        | has an import
            message A {} message B {}                               | one message at the top
            message A { optional B b = 1; }                         | unable to resolve B
            message A { optional int32 a = 1; optional int32 b = 1; } | share tag 1
            message A {                                             | definition:1
            """)
    void saysWhyAProtobufDefinitionIsRefused(String definition, String reason) {
        assertThat(refusal(() -> proto(definition))).contains(reason);
    }

    @Test
    void aDefinitionMayHaveAByteOrderMarkButNotPass300Kilobytes() {
        proto("\uFEFF" + ORDER.replace("\n", "\r\n")).validate(hex("1001"), BINARY);
        assertThat(refusal(() -> proto(ORDER + " ".repeat(300 << 10)))).contains("the limit is 307200");
    }

    @Test
    void anAvroRevisionMustResolveInBothDirections() {
        Revision first = avro(record("{'name': 'a', 'type': 'int'}"));
        avro(record("{'name': 'a', 'type': 'int'}, {'name': 'b', 'type': 'int', 'default': 0}"))
                .checkFollows(first);
        assertThat(refusal(() -> avro(record("{'name': 'a', 'type': 'long'}")).checkFollows(first)))
                .contains("that revision could not read");
        assertThat(refusal(() -> avro(record("{'name': 'b', 'type': 'int'}")).checkFollows(first)))
                .contains("it could not read");
        assertThat(refusal(() -> proto(ORDER).checkFollows(first))).contains("its type is PROTOCOL_BUFFER");
    }

    @Test
    void compatibilityAgreesWithAvrosOwnVerdict() {
        List<String> types = List.of(
                "'int'",
                "'long'",
                "'double'",
                "'string'",
                "'bytes'",
                "['null', 'int']",
                "['int', 'null']",
                "['long']",
                "['int', 'long']",
                "{'type': 'array', 'items': 'string'}",
                "{'type': 'array', 'items': 'bytes'}",
                "{'type': 'map', 'values': 'int'}",
                "{'type': 'map', 'values': 'long'}",
                "{'type': 'fixed', 'name': 'F', 'size': 1}",
                "{'type': 'fixed', 'name': 'F', 'size': 2}",
                "{'type': 'enum', 'name': 'E', 'symbols': ['A'], 'default': 'A'}",
                "{'type': 'enum', 'name': 'E', 'symbols': ['A']}",
                "{'type': 'enum', 'name': 'E', 'symbols': ['A', 'B']}",
                record(""),
                record("").replace("'R'", "'Q'"),
                record("{'name': 'a', 'type': ['null', 'R']}"),
                record("{'name': 'a', 'type': 'int', 'default': 0}"),
                record("{'name': 'b', 'type': 'int', 'aliases': ['a']}"));
        List<org.apache.avro.Schema> schemas = types.stream()
                .map(type -> new org.apache.avro.Schema.Parser().parse(type.replace('\'', '"')))
                .toList();
        for (var reader : schemas) {
            for (var writer : schemas) {
                var verdict = SchemaCompatibility.checkReaderWriterCompatibility(reader, writer)
                        .getResult();
                assertThat(catchThrowableOfType(SchemaViolation.class, () -> AvroResolution.check(reader, writer, ""))
                                == null)
                        .as("%s reads %s", reader, writer)
                        .isEqualTo(verdict.getIncompatibilities().isEmpty());
            }
        }
    }

    @Test
    void typesThatDoubleAtEachLevelAreNeverExpanded() {
        String type = record("");
        for (int i = 0; i < 60; i++) {
            type =
                    "{'type': 'record', 'name': 'R%s', 'fields': [{'name': 'a', 'type': %s}, {'name': 'b', 'type': 'R%s'}]}"
                            .formatted(i, type, i == 0 ? "" : i - 1);
        }
        Revision empty = avro(type);
        Revision changed = avro(type.replace("[]", "[{'name': 'x', 'type': 'int'}]"));

        assertThat(refusal(() -> empty.validate(hex(""), BINARY))).contains("far more values");
        assertThat(refusal(() -> changed.checkFollows(empty))).contains("the field R.x is not in both");
    }

    @Test
    void aProtobufRevisionMayOnlyAddAndRemoveFields() {
        Revision first = proto(ORDER);
        proto(ORDER.replace("float weight = 8", "string note = 11")).checkFollows(first);
        assertThat(refusal(() -> proto(ORDER.replace("string sku", "bytes sku")).checkFollows(first)))
                .contains("changes the field shop.Order.Line.sku");
        assertThat(refusal(
                        () -> proto(ORDER.replace("weight = 8", "weight = 11")).checkFollows(first)))
                .contains("renumbers");
    }

    @Test
    void namesTheLibraryThatIsMissing() throws Exception {
        List<URL> path = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            if (!entry.matches(".*(avro|wire)-[^/\\\\]*jar")) {
                path.add(Path.of(entry).toUri().toURL());
            }
        }
        try (var loader = new URLClassLoader(path.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
            var probe = (Supplier<?>)
                    loader.loadClass(Probe.class.getName()).getConstructor().newInstance();
            assertThat(probe.get().toString()).contains("org.apache.avro:avro", "com.squareup.wire:wire-schema-jvm");
        }
    }

    /** Tries each type of schema in whatever class loader has it. */
    public static final class Probe implements Supplier<List<String>> {
        @Override
        public List<String> get() {
            List<String> refusals = new ArrayList<>();
            for (Schema.Type type : List.of(Schema.Type.AVRO, Schema.Type.PROTOCOL_BUFFER)) {
                try {
                    Revision.parse(
                            Schema.newBuilder().setType(type).setDefinition("x").build());
                } catch (BrokerException e) {
                    refusals.add(e.getMessage());
                }
            }
            return refusals;
        }
    }

    /** What Avro's own reader would make of a string. */
    public static final class Trap {
        static {
            TRAP_SPRUNG.set(true);
        }

        public Trap(String text) {}
    }

    private static void assertFitsExactly(Revision revision, ByteString payload, Encoding encoding) {
        revision.validate(payload, encoding);
        refusal(() -> revision.validate(payload.substring(0, payload.size() - 1), encoding));
        refusal(() -> revision.validate(payload.concat(hex("30")), encoding));
    }

    private static String refusal(Runnable action) {
        BrokerException refusal = catchThrowableOfType(BrokerException.class, action::run);
        assertThat(refusal).isNotNull().extracting(BrokerException::code).isEqualTo(Code.INVALID_ARGUMENT);
        return refusal.getMessage();
    }

    private static String record(String fields) {
        return "{'type': 'record', 'name': 'R', 'fields': [" + fields + "]}";
    }

    private static Revision avro(String definition) {
        return parse(Schema.Type.AVRO, definition.replace('\'', '"'));
    }

    private static Revision proto(String definition) {
        return parse(Schema.Type.PROTOCOL_BUFFER, definition);
    }

    private static Revision parse(Schema.Type type, String definition) {
        return Revision.parse(
                Schema.newBuilder().setType(type).setDefinition(definition).build());
    }

    private static ByteString hex(String digits) {
        return ByteString.copyFrom(HexFormat.of().parseHex(digits));
    }
}

package dev.serai.broker.internal.schema;

import static com.google.pubsub.v1.Encoding.BINARY;
import static com.google.pubsub.v1.Encoding.JSON;
import static com.google.pubsub.v1.Schema.Type.AVRO;
import static com.google.pubsub.v1.Schema.Type.PROTOCOL_BUFFER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.pubsub.v1.Schema;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Definitions are read as protoc and Avro 1.11 read them, where Wire and Avro 1.12 differ. */
class DefinitionSyntaxTest {

    @ParameterizedTest
    @ValueSource(
            strings = {
                "optional int32 a = 1; /* x */ // y\n optional int32 b = 2;",
                "optional int32 a = 1; /* x */ /* y */ optional int32 b = 2;",
                "optional int32 a = 1; /* x\n */ optional/**/int32/*/ ' */b/* \" */=/***/2; // it's\r\n",
                "optional int32 a = 1;\f\u000b optional int32 b = 2; // c = 08 /* \n",
                "optional string a = 1 [default = 'http://x/*\\'']; optional int32 b = 2; /* */ ",
            })
    void commentsStandAnywhereBetweenTokens(String fields) throws SchemaViolation {
        assertThat(proto(fields).getFields()).map(field -> field.getName()).containsExactly("a", "b");
    }

    @Test
    void aNumberMayBeOctalOrHexWhereverItStands() throws SchemaViolation {
        Descriptor message = proto("""
                optional int32 a010 = 010; map<int32, M> b = 0X1f; oneof c { string d = 00011 [default = "010 // x"]; }
                enum E { A = -010; B = -0x80000000; C = - /* x */ 0x10; D = 00; reserved 020 to 0x20; }
                reserved 012, 013 to 0x10; extensions 0100 to 0xff;""");

        assertThat(message.getFields()).map(field -> field.getNumber()).containsExactlyInAnyOrder(8, 31, 9);
        assertThat(message.findFieldByName("a010")).isNotNull();
        assertThat(message.findFieldByName("d").getDefaultValue()).isEqualTo("010 // x");
        assertThat(message.findEnumTypeByName("E").getValues())
                .map(value -> value.getNumber())
                .containsExactly(-8, Integer.MIN_VALUE, -16, 0);
    }

    @ParameterizedTest
    @CsvSource({
        "int32, -010, -8",
        "uint64, 0xffffffffffffffff, -1",
        "double, 0x10, 16.0",
        "double, 010, 8.0",
        "double, 0.010, 0.01",
        "double, 1e+010, 1.0E10",
        "double, 1E-02, 0.01",
        "double, -.05, -0.05",
        "double, - inf, -Infinity"
    })
    void aDefaultIsANumberToo(String type, String written, String value) throws SchemaViolation {
        Descriptor message = proto("optional %s a = 1 [default = %s];".formatted(type, written));

        assertThat(message.getFields().get(0).getDefaultValue()).hasToString(value);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            optional int32 a = 08;                        | 08 on line 3 is no octal number
            optional int32 a = 0x10000000000000000;       | on line 3 is no hexadecimal number of up to 64 bits
            optional int32 a = 010; optional int32 b = 8; | share tag 8
            optional int32 a = 8; reserved 010;           | tag 8 is reserved
            optional int32 a = 1; /* open                 | comment on line 3 has no end
            optional int32 = 1;                           | definition:3
            """)
    void aRefusalNamesItsPosition(String fields, String reason) {
        assertThatThrownBy(() -> proto("/* two\nlines */\n" + fields)).hasMessageContaining(reason);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            shop      | {'type': 'Unit'}                                   | 'KG'
            shop      | {'type': 'shop.Unit', 'doc': 'a weight'}           | 'KG'
            shop      | ['null', {'type': 'Unit'}]                         | {'shop.Unit': 'KG'}
            shop      | {'type': 'array', 'items': {'type': 'Unit'}}       | ['KG']
            shop      | {'type': 'map', 'values': {'type': 'Unit'}}        | {'k': 'KG'}
            shop      | ['null', {'type': 'Line'}]                         | {'shop.Line': {'a': 'G', 'b': null}}
            my-shop.2 | 'Unit' /* a comment */                             | 'KG'
            ``        | '.Unit'                                            | 'KG'
            ``        | {'type': 'record', 'name': 'x.Box', 'fields': [{'name': 'c', 'type': ['null', 'Line']}]} \
            | {'c': {'Line': {'a': 'G', 'b': {'c': null}}}}
            """)
    void anAvroTypeIsFoundByEachNameThatAvro111Takes(String namespace, String type, String value) {
        Revision revision = Revision.parse(line(namespace, type));

        revision.validate(json("{'a': 'G', 'b': " + value + "}"), JSON);
        assertThatThrownBy(() -> revision.validate(json("{'a': 'G', 'b': 'LB'}"), JSON))
                .hasMessageContaining("$.b");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {'type': 'Size'}                                  | Undefined schema: shop.Size
            {'type': 'fixed', 'name': 'my-id', 'size': 1}     | Illegal character in: my-id
            'Unit'}]} {                                       | not valid
            """)
    void whatAvro111RefusesIsRefused(String type, String reason) {
        assertThatThrownBy(() -> Revision.parse(line("shop", type))).hasMessageContaining(reason);
    }

    @Test
    void anAvroDefaultMayLookLikeATypeAndAPropertyMayHaveAnyValue() {
        Revision.parse(
                        line(
                                "shop",
                                "{'type': 'map', 'values': 'string', 'max': 18446744073709551616}, 'default': {'type': 'Unit'}"))
                .validate(json("{'a': 'G', 'b': {}}"), JSON);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            optional int32 a = 08;                        | 4001
            optional int32 a = 010; optional int32 b = 8; | 50014001
            """)
    void aStoredDefinitionThatProtocWouldRefuseKeepsItsMeaning(String fields, String payload) {
        Schema schema = schema(PROTOCOL_BUFFER, "message M {" + fields + "}");

        new Revision(schema).validate(ByteString.copyFrom(HexFormat.of().parseHex(payload)), BINARY);
        assertThatThrownBy(() -> Revision.parse(schema)).hasMessageContaining("not valid");
    }

    @Test
    void aStoredOctalNumberMeansWhatItsPublishersTakeItFor() {
        new Revision(schema(PROTOCOL_BUFFER, "message M { optional int32 a = 010; }"))
                .validate(ByteString.copyFrom(HexFormat.of().parseHex("4001")), BINARY);
    }

    @Test
    void whatOnlyAvro112TakesIsStillTaken() {
        Revision.parse(schema(AVRO, """
                        {"type": "record", "name": "R", "namespace": "shop", "fields": [
                          {"name": "a", "type": "Later"}, {"name": "b", "type": ["null", "int"], "default": 1},
                          {"name": "c", "type": {"type": "fixed", "name": "Later", "size": 1}}]}""")).validate(json("{'a': 'x', 'b': null, 'c': 'y'}"), JSON);
    }

    private static Descriptor proto(String fields) throws SchemaViolation {
        return ProtoSource.parse("message M {" + fields + "}");
    }

    private static Schema line(String namespace, String typeOfB) {
        return schema(AVRO, """
                {'type': 'record', 'name': 'Line', 'namespace': '%s', 'fields': [
                  {'name': 'a', 'type': {'type': 'enum', 'name': 'Unit', 'symbols': ['G', 'KG']}},
                  {'name': 'b', 'type': %s}]}""".formatted(namespace, typeOfB).replace('\'', '"'));
    }

    private static Schema schema(Schema.Type type, String definition) {
        return Schema.newBuilder().setType(type).setDefinition(definition).build();
    }

    private static ByteString json(String text) {
        return ByteString.copyFromUtf8(text.replace('\'', '"'));
    }
}

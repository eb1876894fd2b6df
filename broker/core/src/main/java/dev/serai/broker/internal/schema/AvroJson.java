package dev.serai.broker.internal.schema;

import com.google.common.base.CharMatcher;
import com.google.common.primitives.Longs;
import com.google.gson.stream.JsonToken;
import java.io.IOException;
import java.util.BitSet;
import java.util.Set;
import org.apache.avro.Schema;

/** Walks a datum in Avro's JSON encoding, which has every field, and wraps each value of a union but null. */
record AvroJson(JsonPayload json) {

    private static final CharMatcher BYTE = CharMatcher.inRange('\0', '\u00ff');
    private static final Set<String> NON_FINITE = Set.of("NaN", "Infinity", "-Infinity");

    void value(Schema schema, int depth) throws IOException, SchemaViolation {
        switch (schema.getType()) {
            case NULL -> json.skip(JsonToken.NULL, "null");
            case BOOLEAN -> json.skip(JsonToken.BOOLEAN, "true or false");
            case INT -> integer(Integer.MIN_VALUE, Integer.MAX_VALUE, "an int");
            case LONG -> integer(Long.MIN_VALUE, Long.MAX_VALUE, "a long");
            case FLOAT, DOUBLE -> {
                if (json.peek() != JsonToken.STRING) {
                    json.skip(JsonToken.NUMBER, "a number");
                } else if (!NON_FINITE.contains(json.nextString())) {
                    throw json.violation("must be a number");
                }
            }
            case STRING -> json.text(JsonToken.STRING, "a string");
            case BYTES, FIXED -> bytes(schema);
            case ENUM -> {
                if (!schema.hasEnumSymbol(json.text(JsonToken.STRING, "a string"))) {
                    throw json.violation("must be a symbol of " + schema.getName());
                }
            }
            case ARRAY -> {
                json.openArray(depth);
                while (json.hasNext()) {
                    value(schema.getElementType(), depth + 1);
                }
                json.endArray();
            }
            case MAP -> {
                json.openObject(depth);
                while (json.hasNext()) {
                    var unused = json.nextName();
                    value(schema.getValueType(), depth + 1);
                }
                json.endObject();
            }
            case RECORD -> fields(schema, depth);
            case UNION -> branch(schema, depth);
        }
    }

    private void integer(long least, long most, String what) throws IOException, SchemaViolation {
        Long number = Longs.tryParse(json.text(JsonToken.NUMBER, what));
        if (number == null || number < least || number > most) {
            throw json.violation("must be " + what);
        }
    }

    private void bytes(Schema schema) throws IOException, SchemaViolation {
        String text = json.text(JsonToken.STRING, "a string");
        if (!BYTE.matchesAllOf(text)) {
            throw json.violation("must have one character from U+0000 to U+00FF for each byte");
        }
        if (schema.getType() == Schema.Type.FIXED && text.length() != schema.getFixedSize()) {
            throw json.violation("must have " + schema.getFixedSize() + " bytes");
        }
    }

    private void fields(Schema schema, int depth) throws IOException, SchemaViolation {
        json.openObject(depth);
        BitSet seen = new BitSet();
        while (json.hasNext()) {
            Schema.Field field = schema.getField(json.nextName());
            if (field == null || seen.get(field.pos())) {
                throw json.violation(field == null ? "is not a field of " + schema.getName() : "is given twice");
            }
            seen.set(field.pos());
            value(field.schema(), depth + 1);
        }
        json.endObject();
        int missing = seen.nextClearBit(0);
        if (missing < schema.getFields().size()) {
            throw json.violation(
                    "lacks the field " + schema.getFields().get(missing).name());
        }
    }

    private void branch(Schema union, int depth) throws IOException, SchemaViolation {
        if (json.peek() == JsonToken.NULL && union.isNullable()) {
            json.nextNull();
            return;
        }
        json.expect(JsonToken.BEGIN_OBJECT, "wrapped in the name of its union's branch, as in {\"string\": \"a\"}");
        json.openObject(depth);
        Integer index = json.hasNext() ? union.getIndexNamed(json.nextName()) : null;
        if (index == null) {
            throw json.violation("names no branch of its union");
        }
        value(union.getTypes().get(index), depth + 1);
        json.expect(JsonToken.END_OBJECT, "the only branch of its union that is given");
        json.endObject();
    }
}

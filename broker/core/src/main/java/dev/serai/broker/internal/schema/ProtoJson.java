package dev.serai.broker.internal.schema;

import com.google.common.io.BaseEncoding;
import com.google.common.primitives.Doubles;
import com.google.common.primitives.Ints;
import com.google.gson.stream.JsonToken;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.EnumDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.OneofDescriptor;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.BitSet;
import java.util.Set;
import java.util.function.Function;

/** Walks a message in Protocol Buffers' JSON mapping. A schema imports nothing, so it has no well-known types. */
record ProtoJson(JsonPayload json, Function<Descriptor, ProtoFields> fields) {

    private static final Set<String> NON_FINITE = Set.of("NaN", "Infinity", "-Infinity");

    /** Far more than any number needs, and few enough to parse in no time. */
    private static final int MAX_NUMBER_CHARS = 100;

    /** Printers round the largest float up. */
    private static final double MAX_FLOAT = Float.MAX_VALUE * 1.000001;

    void message(Descriptor type, int depth) throws IOException, SchemaViolation {
        json.openObject(depth);
        ProtoFields known = fields.apply(type);
        BitSet present = new BitSet();
        BitSet chosen = new BitSet();
        while (json.hasNext()) {
            FieldDescriptor field = known.named(json.nextName());
            if (field == null) {
                throw json.violation("is not a field of " + type.getName());
            }
            if (json.peek() == JsonToken.NULL) {
                json.nextNull();
                continue;
            }
            OneofDescriptor oneof = field.getRealContainingOneof();
            if (present.get(field.getIndex()) || (oneof != null && chosen.get(oneof.getIndex()))) {
                throw json.violation(oneof == null ? "is given twice" : "is the second choice of " + oneof.getName());
            }
            present.set(field.getIndex());
            if (oneof != null) {
                chosen.set(oneof.getIndex());
            }
            field(field, depth + 1);
        }
        json.endObject();
        known.checkRequired(present);
    }

    private void field(FieldDescriptor field, int depth) throws IOException, SchemaViolation {
        if (field.isMapField()) {
            json.openObject(depth);
            while (json.hasNext()) {
                scalar(field.getMessageType().findFieldByNumber(1), json.nextName());
                value(field.getMessageType().findFieldByNumber(2), depth + 1);
            }
            json.endObject();
        } else if (field.isRepeated()) {
            json.openArray(depth);
            while (json.hasNext()) {
                value(field, depth + 1);
            }
            json.endArray();
        } else {
            value(field, depth);
        }
    }

    private void value(FieldDescriptor field, int depth) throws IOException, SchemaViolation {
        switch (field.getJavaType()) {
            case MESSAGE -> message(field.getMessageType(), depth);
            case BOOLEAN -> json.skip(JsonToken.BOOLEAN, "true or false");
            case STRING, BYTE_STRING -> scalar(field, json.text(JsonToken.STRING, "a string"));
            default ->
                scalar(
                        field,
                        json.peek() == JsonToken.NUMBER
                                ? json.nextString()
                                : json.text(JsonToken.STRING, "a number or a string"));
        }
    }

    private void scalar(FieldDescriptor field, String text) throws SchemaViolation {
        boolean fits =
                switch (field.getType()) {
                    case INT32, SINT32, SFIXED32 -> isInteger(text, Integer.SIZE, true);
                    case UINT32, FIXED32 -> isInteger(text, Integer.SIZE, false);
                    case INT64, SINT64, SFIXED64 -> isInteger(text, Long.SIZE, true);
                    case UINT64, FIXED64 -> isInteger(text, Long.SIZE, false);
                    case FLOAT -> isReal(text, MAX_FLOAT);
                    case DOUBLE -> isReal(text, Double.MAX_VALUE);
                    case BOOL -> text.equals("true") || text.equals("false");
                    case BYTES ->
                        BaseEncoding.base64().canDecode(text)
                                || BaseEncoding.base64Url().canDecode(text);
                    case ENUM -> isValueOf(field.getEnumType(), text);
                    default -> true;
                };
        if (!fits) {
            throw json.violation("is not a valid " + field.getType());
        }
    }

    private static boolean isInteger(String text, int bits, boolean signed) {
        // The range comes first, because making 1e999999999 exact would take for ever.
        if (!isReal(text, 1e20)) {
            return false;
        }
        try {
            BigDecimal number = new BigDecimal(text).stripTrailingZeros();
            return number.scale() <= 0
                    && (signed || number.signum() >= 0)
                    && number.toBigInteger().bitLength() <= (signed ? bits - 1 : bits);
        } catch (NumberFormatException | ArithmeticException e) {
            return false;
        }
    }

    private static boolean isReal(String text, double most) {
        Double number = text.length() > MAX_NUMBER_CHARS ? null : Doubles.tryParse(text);
        return number != null && (Math.abs(number) <= most || NON_FINITE.contains(text));
    }

    private static boolean isValueOf(EnumDescriptor type, String text) {
        Integer number = Ints.tryParse(text);
        return number == null
                ? type.findValueByName(text) != null
                : !type.isClosed() || type.findValueByNumber(number) != null;
    }
}

package dev.serai.broker.internal.schema;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.WireFormat;
import java.io.IOException;
import java.util.BitSet;
import java.util.function.Function;

/** Walks a message in the wire format. Unlike a parser, it refuses unknown fields: almost any bytes pass for those. */
record ProtoBinary(CodedInputStream in, Function<Descriptor, ProtoFields> fields) {

    static void check(Descriptor type, Function<Descriptor, ProtoFields> fields, ByteString payload)
            throws SchemaViolation {
        try {
            new ProtoBinary(CodedInputStream.newInstance(payload.toByteArray()), fields).message(type, 1);
        } catch (IOException e) {
            throw new SchemaViolation("it is cut short, or holds a malformed tag, number or string");
        }
    }

    private void message(Descriptor type, int depth) throws IOException, SchemaViolation {
        SchemaViolation.checkDepth(depth);
        BitSet present = new BitSet();
        for (int tag = in.readTag(); tag != 0; tag = in.readTag()) {
            int number = WireFormat.getTagFieldNumber(tag);
            int wireType = WireFormat.getTagWireType(tag);
            FieldDescriptor field = type.findFieldByNumber(number);
            if (field == null) {
                throw new SchemaViolation(type.getName() + " has no field numbered " + number);
            }
            present.set(field.getIndex());
            if (wireType == field.getLiteType().getWireType()) {
                value(field, depth);
            } else if (wireType == WireFormat.WIRETYPE_LENGTH_DELIMITED && field.isPackable()) {
                int outer = in.pushLimit(in.readRawVarint32());
                while (!in.isAtEnd()) {
                    value(field, depth);
                }
                in.popLimit(outer);
            } else {
                throw new SchemaViolation(field.getFullName() + " holds a value of another type");
            }
        }
        fields.apply(type).checkRequired(present);
    }

    private void value(FieldDescriptor field, int depth) throws IOException, SchemaViolation {
        switch (field.getType()) {
            case MESSAGE -> {
                int outer = in.pushLimit(in.readRawVarint32());
                message(field.getMessageType(), depth + 1);
                in.popLimit(outer);
            }
            case STRING -> in.readStringRequireUtf8();
            case ENUM -> {
                int number = in.readEnum();
                if (field.getEnumType().isClosed() && field.getEnumType().findValueByNumber(number) == null) {
                    throw new SchemaViolation(field.getFullName() + " holds no value of its enum");
                }
            }
            // Skipping goes by the wire type alone.
            default -> in.skipField(field.getLiteType().getWireType());
        }
    }
}

package dev.serai.broker.internal.schema;

import com.google.protobuf.DescriptorProtos.DescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.DescriptorValidationException;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.InvalidProtocolBufferException;
import com.squareup.wire.schema.CoreLoader;
import com.squareup.wire.schema.ErrorCollector;
import com.squareup.wire.schema.Field;
import com.squareup.wire.schema.Linker;
import com.squareup.wire.schema.Location;
import com.squareup.wire.schema.MessageType;
import com.squareup.wire.schema.ProtoFile;
import com.squareup.wire.schema.Schema;
import com.squareup.wire.schema.Type;
import com.squareup.wire.schema.internal.SchemaEncoder;
import com.squareup.wire.schema.internal.parser.ProtoFileElement;
import com.squareup.wire.schema.internal.parser.ProtoParser;
import java.util.List;

/** Has Wire turn the text of a .proto file into a descriptor, which protobuf-java cannot do. */
final class ProtoSource {

    private ProtoSource() {}

    static Descriptor parse(String text) throws SchemaViolation {
        return parseAsWritten(ProtoTokens.normalize(text));
    }

    /**
     * Release 0.1.0 stored definitions that protoc refuses, such as one with the number {@code 08}. Their topics must go on
     * taking messages, so such a definition keeps the meaning that Wire gives it.
     */
    static Descriptor parseStored(String text) throws SchemaViolation {
        try {
            return parse(text);
        } catch (SchemaViolation refusedByProtoc) {
            return parseAsWritten(text);
        }
    }

    private static Descriptor parseAsWritten(String text) throws SchemaViolation {
        try {
            ProtoFileElement parsed = ProtoParser.Companion.parse(Location.get("definition"), text);
            if (!parsed.getImports().isEmpty() || !parsed.getPublicImports().isEmpty()) {
                throw new SchemaViolation("it has an import, and must declare all of its types itself");
            }
            ProtoFile file = ProtoFile.Companion.get(parsed);
            if (file.getTypes().size() != 1 || !(file.getTypes().get(0) instanceof MessageType root)) {
                throw new SchemaViolation("it must have one message at the top, with any other types inside that");
            }
            Schema linked = new Linker(CoreLoader.INSTANCE, new ErrorCollector(), false, false).link(List.of(file));
            FileDescriptorProto.Builder encoded = FileDescriptorProto.newBuilder()
                    .mergeFrom(new SchemaEncoder(linked).encode(file).toByteArray());
            copyJsonNames(root, encoded.getMessageTypeBuilder(0));
            return FileDescriptor.buildFrom(encoded.build(), new FileDescriptor[0])
                    .getMessageTypes()
                    .get(0);
        } catch (RuntimeException | InvalidProtocolBufferException | DescriptorValidationException e) {
            throw new SchemaViolation(e);
        }
    }

    /** Wire's encoder leaves out a proto3 field's {@code json_name}. */
    private static void copyJsonNames(MessageType from, DescriptorProto.Builder to) {
        to.getFieldBuilderList().forEach(target -> {
            Field field = from.field(target.getNumber());
            if (field != null && field.getDeclaredJsonName() != null) {
                target.setJsonName(field.getDeclaredJsonName());
            }
        });
        for (Type nested : from.getNestedTypes()) {
            if (nested instanceof MessageType message) {
                to.getNestedTypeBuilderList().stream()
                        .filter(target -> target.getName().equals(message.getName()))
                        .forEach(target -> copyJsonNames(message, target));
            }
        }
    }
}

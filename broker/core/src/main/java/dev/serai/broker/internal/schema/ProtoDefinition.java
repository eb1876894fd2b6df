package dev.serai.broker.internal.schema;

import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.OneofDescriptor;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** A Protocol Buffer message type. */
final class ProtoDefinition implements Definition {

    private final Descriptor root;
    private final Map<Descriptor, ProtoFields> fields = new ConcurrentHashMap<>();

    ProtoDefinition(Descriptor root) {
        this.root = root;
    }

    @Override
    public void checkBinary(ByteString payload) throws SchemaViolation {
        ProtoBinary.check(root, this::fieldsOf, payload);
    }

    @Override
    public void checkJson(ByteString payload) throws SchemaViolation {
        JsonPayload.check(payload, json -> new ProtoJson(json, this::fieldsOf).message(root, 1));
    }

    @Override
    public void checkFollows(Definition earlier) throws SchemaViolation {
        compare(((ProtoDefinition) earlier).root, root, new HashSet<>());
    }

    private ProtoFields fieldsOf(Descriptor type) {
        return fields.computeIfAbsent(type, ProtoFields::new);
    }

    /** Fields that are not required may come and go. Nothing else may change. */
    private static void compare(Descriptor old, Descriptor next, Set<List<Descriptor>> compared)
            throws SchemaViolation {
        if (!compared.add(List.of(old, next))) {
            return;
        }
        for (FieldDescriptor field : next.getFields()) {
            if (field.isRequired() && old.findFieldByNumber(field.getNumber()) == null) {
                throw new SchemaViolation("it adds the required field " + field.getFullName());
            }
        }
        for (FieldDescriptor was : old.getFields()) {
            FieldDescriptor is = next.findFieldByNumber(was.getNumber());
            if (is == null) {
                if (was.isRequired()) {
                    throw new SchemaViolation("it removes the required field " + was.getFullName());
                }
                if (next.findFieldByName(was.getName()) != null) {
                    throw new SchemaViolation("it renumbers the field " + was.getFullName());
                }
            } else if (!shapeOf(was).equals(shapeOf(is))) {
                throw new SchemaViolation(
                        "it changes the field " + was.getFullName() + ", and fields may only come and go");
            } else if (was.getJavaType() == FieldDescriptor.JavaType.MESSAGE) {
                compare(was.getMessageType(), is.getMessageType(), compared);
            }
        }
    }

    private static List<Object> shapeOf(FieldDescriptor field) {
        OneofDescriptor oneof = field.getRealContainingOneof();
        return List.of(
                field.getName(),
                field.getJsonName(),
                field.getType(),
                field.isRequired(),
                field.isRepeated(),
                field.isMapField(),
                oneof == null ? "" : oneof.getName());
    }
}

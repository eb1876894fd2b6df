package dev.serai.broker.internal.schema;

import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a walk asks of one message type, worked out once so that a wide type makes no message slow to check. */
final class ProtoFields {

    private final Descriptor type;
    private final Map<String, FieldDescriptor> byName = new HashMap<>();
    private final BitSet required = new BitSet();

    ProtoFields(Descriptor type) {
        this.type = type;
        for (FieldDescriptor field : type.getFields()) {
            byName.put(field.getName(), field);
            byName.put(field.getJsonName(), field);
            required.set(field.getIndex(), field.isRequired());
        }
    }

    /** By either of its names. */
    @Nullable
    FieldDescriptor named(String name) {
        return byName.get(name);
    }

    /** Takes the indexes of the fields that a message has. */
    void checkRequired(BitSet present) throws SchemaViolation {
        for (int index = required.nextSetBit(0); index >= 0; index = required.nextSetBit(index + 1)) {
            if (!present.get(index)) {
                throw new SchemaViolation("it lacks the required field "
                        + type.getFields().get(index).getFullName());
            }
        }
    }
}

package dev.serai.broker.internal.schema;

import com.google.protobuf.ByteString;
import org.apache.avro.Schema;

/** An Avro schema. */
record AvroDefinition(Schema root) implements Definition {

    static Definition parse(String text) throws SchemaViolation {
        return new AvroDefinition(AvroSource.parse(text));
    }

    @Override
    public void checkBinary(ByteString payload) throws SchemaViolation {
        AvroBinary.check(root, payload);
    }

    @Override
    public void checkJson(ByteString payload) throws SchemaViolation {
        JsonPayload.check(payload, json -> new AvroJson(json).value(root, 1));
    }

    @Override
    public void checkFollows(Definition earlier) throws SchemaViolation {
        Schema old = ((AvroDefinition) earlier).root;
        AvroResolution.check(root, old, "it could not read that revision's messages");
        AvroResolution.check(old, root, "that revision could not read its messages");
    }
}

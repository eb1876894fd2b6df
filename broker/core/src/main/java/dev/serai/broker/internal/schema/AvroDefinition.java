package dev.serai.broker.internal.schema;

import com.google.protobuf.ByteString;
import org.apache.avro.Schema;

/** An Avro schema. */
record AvroDefinition(Schema root) implements Definition {

    static Definition parse(String text) throws Misfit {
        return new AvroDefinition(AvroSource.parse(text));
    }

    @Override
    public void checkBinary(ByteString payload) throws Misfit {
        AvroBinary.check(root, payload);
    }

    @Override
    public void checkJson(ByteString payload) throws Misfit {
        JsonPayload.check(payload, json -> new AvroJson(json).value(root, 1));
    }

    @Override
    public void checkFollows(Definition earlier) throws Misfit {
        Schema old = ((AvroDefinition) earlier).root;
        AvroResolution.check(root, old, "it could not read that revision's messages");
        AvroResolution.check(old, root, "that revision could not read its messages");
    }
}

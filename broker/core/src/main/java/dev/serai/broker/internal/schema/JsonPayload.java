package dev.serai.broker.internal.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.gson.Strictness;
import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonToken;
import com.google.protobuf.ByteString;
import java.io.IOException;
import java.io.InputStreamReader;

/** A payload that is read as strict JSON, one token at a time. */
final class JsonPayload extends JsonReader {

    /** Reads exactly one value. */
    interface Walk {
        void over(JsonPayload json) throws IOException, SchemaViolation;
    }

    private JsonPayload(ByteString payload) {
        super(new InputStreamReader(payload.newInput(), UTF_8));
        setStrictness(Strictness.STRICT);
    }

    static void check(ByteString payload, Walk walk) throws SchemaViolation {
        if (!payload.isValidUtf8()) {
            throw new SchemaViolation("it is not UTF-8 text");
        }
        JsonPayload json = new JsonPayload(payload);
        try {
            walk.over(json);
            json.expect(JsonToken.END_DOCUMENT, "the end");
        } catch (IOException e) {
            throw new SchemaViolation("it is not well-formed JSON, at " + json.getPath());
        }
    }

    void expect(JsonToken token, String what) throws IOException, SchemaViolation {
        if (peek() != token) {
            throw new SchemaViolation(getPath() + " must be " + what);
        }
    }

    void openObject(int depth) throws IOException, SchemaViolation {
        SchemaViolation.checkDepth(depth);
        expect(JsonToken.BEGIN_OBJECT, "an object");
        beginObject();
    }

    void openArray(int depth) throws IOException, SchemaViolation {
        SchemaViolation.checkDepth(depth);
        expect(JsonToken.BEGIN_ARRAY, "an array");
        beginArray();
    }

    /** The text of a string or a number. */
    @CanIgnoreReturnValue
    String text(JsonToken token, String what) throws IOException, SchemaViolation {
        expect(token, what);
        return nextString();
    }

    void skip(JsonToken token, String what) throws IOException, SchemaViolation {
        expect(token, what);
        skipValue();
    }

    /** About the value or the name that was read last. */
    SchemaViolation violation(String problem) {
        return new SchemaViolation(getPreviousPath() + " " + problem);
    }
}

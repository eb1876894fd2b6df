package dev.serai.server.rest;

import com.fasterxml.jackson.core.Base64Variant;
import com.fasterxml.jackson.core.Base64Variants;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.google.common.primitives.Ints;
import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import com.google.protobuf.UnsafeByteOperations;
import dev.serai.broker.BrokerException;
import dev.serai.server.api.Statuses;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;

/**
 * The values of a JSON request's {@code bytes} fields, decoded straight from its body. Protobuf's parser would copy each
 * of them five times. It gets the rest of the body, where each value is replaced by its index.
 */
final class BytesFields {

    /** More than the largest definition of a schema, which is the longest text in any request. */
    private static final int MAX_TEXT_CHARS = 1 << 20;

    private static final JsonFactory JSON = JsonFactory.builder()
            .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxStringLength(MAX_TEXT_CHARS)
                    .build())
            .build();

    private static final Base64Variant STANDARD = Base64Variants.MIME_NO_LINEFEEDS.withPaddingAllowed();
    private static final Base64Variant URL_SAFE = new Base64Variant(
                    "URL-safe",
                    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_",
                    true,
                    '=',
                    Integer.MAX_VALUE)
            .withPaddingAllowed();

    private static final class Decoded extends ByteArrayOutputStream {
        Decoded(int capacity) {
            super(capacity);
        }

        ByteString withoutCopy() {
            return UnsafeByteOperations.unsafeWrap(buf, 0, count);
        }
    }

    private final ByteString body;
    private final List<ByteString> values = new ArrayList<>();
    private ByteString rest = ByteString.EMPTY;

    /** How much of the body is in {@link #rest} or {@link #values}. */
    private int position;

    /** Takes the values out of a JSON object whose syntax has been checked. */
    BytesFields(ByteString body, Descriptor type) {
        this.body = body;
        try (JsonParser json = JSON.createParser(body.newInput())) {
            json.nextToken();
            readObject(json, type, "");
        } catch (StreamConstraintsException tooLong) {
            throw Statuses.invalid("The request's body has a name, number or text that is too long for any field.");
        } catch (IOException malformed) {
            throw Statuses.invalid("The request's body is not valid JSON.");
        }
        rest = rest.concat(body.substring(position));
    }

    ByteString rest() {
        return rest;
    }

    long decodedBytes() {
        return values.stream().mapToLong(ByteString::size).sum();
    }

    /** Puts the values into a message that was parsed from {@link #rest}. */
    void restore(Message.Builder message) {
        for (FieldDescriptor field : message.getDescriptorForType().getFields()) {
            if (isBytes(field) && message.hasField(field)) {
                int index = Ints.fromByteArray(((ByteString) message.getField(field)).toByteArray());
                message.setField(field, values.get(index));
            } else if (isListOfMessages(field)) {
                for (int i = 0; i < message.getRepeatedFieldCount(field); i++) {
                    restore(message.getRepeatedFieldBuilder(field, i));
                }
            }
        }
    }

    private void readObject(JsonParser json, Descriptor type, String prefix) throws IOException {
        for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
            FieldDescriptor field = JsonInput.field(type, name).orElse(null);
            JsonToken value = json.nextToken();
            if (field != null && isBytes(field) && value != JsonToken.VALUE_NULL) {
                readBytes(json, prefix + name);
            } else if (field != null && isListOfMessages(field) && value == JsonToken.START_ARRAY) {
                for (int i = 0; json.nextToken() != JsonToken.END_ARRAY; i++) {
                    if (json.isExpectedStartObjectToken()) {
                        readObject(json, field.getMessageType(), prefix + name + "[" + i + "].");
                    } else {
                        skip(json);
                    }
                }
            } else {
                skip(json);
            }
        }
    }

    private void readBytes(JsonParser json, String path) throws IOException {
        if (!json.hasToken(JsonToken.VALUE_STRING)) {
            throw notBase64(path);
        }
        int start = (int) json.currentTokenLocation().getByteOffset() + 1;
        int end = start;
        Base64Variant alphabet = STANDARD;
        for (byte next = body.byteAt(end); next != '"'; next = body.byteAt(++end)) {
            if (next == '-' || next == '_') {
                alphabet = URL_SAFE;
            }
        }
        Decoded value = new Decoded((end - start) * 3 / 4);
        try {
            json.readBinaryValue(alphabet, value);
        } catch (IOException | IllegalArgumentException malformed) {
            throw notBase64(path);
        }
        byte[] index = Base64.getEncoder().encode(Ints.toByteArray(values.size()));
        values.add(value.withoutCopy());
        rest = rest.concat(body.substring(position, start)).concat(ByteString.copyFrom(index));
        position = end;
    }

    /** Reads the texts on its way, which applies the limit on their length. */
    private static void skip(JsonParser json) throws IOException {
        int depth = 0;
        for (JsonToken token = json.currentToken(); ; token = json.nextToken()) {
            json.finishToken();
            depth += token.isStructStart() ? 1 : token.isStructEnd() ? -1 : 0;
            if (depth == 0) {
                return;
            }
        }
    }

    private static boolean isBytes(FieldDescriptor field) {
        return field.getType() == FieldDescriptor.Type.BYTES && !field.isRepeated();
    }

    private static boolean isListOfMessages(FieldDescriptor field) {
        return field.getType() == FieldDescriptor.Type.MESSAGE && field.isRepeated() && !field.isMapField();
    }

    private static BrokerException notBase64(String path) {
        return Statuses.invalid(path + " must be base64.");
    }
}

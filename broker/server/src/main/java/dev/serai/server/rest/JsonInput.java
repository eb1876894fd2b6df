package dev.serai.server.rest;

import static dev.serai.server.api.Statuses.invalid;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Ascii;
import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.gson.Strictness;
import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonToken;
import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.util.JsonFormat;
import dev.serai.broker.internal.text.Suggestions;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongConsumer;

/**
 * Reads JSON into a message. Protobuf's parser does the work, but it accepts bad syntax and does not name the field
 * that is wrong.
 */
final class JsonInput {

    /**
     * Room for 1,000 messages of 100 attributes. Each token becomes an object, so bytes alone would not bound memory.
     */
    private static final int MAX_TOKENS = 250_000;

    /** Roughly what a parsed token takes beyond its text. */
    private static final int TOKEN_BYTES = 64;

    private static final int MAX_SHOWN_CHARS = 100;

    private JsonInput() {}

    /**
     * Reads a request's body into an empty builder.
     *
     * @param reserve is told how much memory the request needs, whenever that changes
     */
    static void read(ByteString body, Message.Builder target, LongConsumer reserve) {
        if (!body.isValidUtf8()) {
            throw invalid("The request's body is not UTF-8.");
        }
        long tokenBytes = (long) TOKEN_BYTES * checkSyntax(body);
        BytesFields data = new BytesFields(body, target.getDescriptorForType());
        ByteString rest = data.rest();
        // The parser holds each text twice: in a tree of JSON, and in the message.
        reserve.accept(body.size() + data.decodedBytes() + 2L * rest.size() + tokenBytes);
        try {
            JsonFormat.parser().merge(reader(rest), target);
        } catch (IOException e) {
            throw invalid(explain(JsonParser.parseReader(reader(rest)).getAsJsonObject(), target, e));
        }
        data.restore(target);
        reserve.accept(data.decodedBytes() + rest.size() + tokenBytes);
    }

    /** A field by either of its spellings. */
    static Optional<FieldDescriptor> field(Descriptor type, String name) {
        return type.getFields().stream()
                .filter(known ->
                        known.getName().equals(name) || known.getJsonName().equals(name))
                .findAny();
    }

    /** Reads fields into an empty builder. */
    static void read(JsonObject fields, Message.Builder target) {
        try {
            JsonFormat.parser().merge(fields.toString(), target);
        } catch (InvalidProtocolBufferException e) {
            throw invalid(explain(fields, target, e));
        }
    }

    private static Reader reader(ByteString body) {
        return new InputStreamReader(body.newInput(), UTF_8);
    }

    /** Returns the number of tokens. */
    private static int checkSyntax(ByteString body) {
        JsonReader json = new JsonReader(reader(body));
        json.setStrictness(Strictness.STRICT);
        try {
            if (json.peek() != JsonToken.BEGIN_OBJECT) {
                throw invalid("The request's body is not a JSON object: put its fields between { and }.");
            }
            int tokens = 0;
            for (; json.peek() != JsonToken.END_DOCUMENT; tokens++) {
                if (tokens == MAX_TOKENS) {
                    throw invalid("The request's body has too many values" + near(json) + ": send fewer at a time.");
                }
                switch (json.peek()) {
                    case BEGIN_OBJECT -> json.beginObject();
                    case END_OBJECT -> json.endObject();
                    case BEGIN_ARRAY -> json.beginArray();
                    case END_ARRAY -> json.endArray();
                    case NAME -> {
                        // Skipping it would leave it out of the path that an error shows.
                        var unused = json.nextName();
                    }
                    default -> json.skipValue();
                }
            }
            return tokens;
        } catch (IOException malformed) {
            throw invalid("The request's body is not valid JSON" + near(json) + ".");
        }
    }

    private static String near(JsonReader json) {
        String path = json.getPath().replaceAll("^\\$\\.?|\\.$", "");
        return path.isEmpty() ? "" : " at " + shortened(path);
    }

    private static String explain(JsonObject fields, Message.Builder target, IOException failure) {
        return findError(fields, target.getDescriptorForType(), "")
                .orElseGet(() -> "The request is not valid: " + failure.getMessage());
    }

    /** Tries the fields one by one, and descends into the first that fails. */
    private static Optional<String> findError(JsonObject fields, Descriptor type, String prefix) {
        for (Map.Entry<String, JsonElement> entry : fields.entrySet()) {
            String name = entry.getKey();
            String path = prefix + shortened(name);
            Optional<FieldDescriptor> field = field(type, name);
            if (field.isEmpty()) {
                List<String> names = type.getFields().stream()
                        .map(FieldDescriptor::getJsonName)
                        .toList();
                return Optional.of(path + " is not a field of " + type.getName() + "."
                        + Suggestions.didYouMean(shortened(name), names));
            }
            if (!fits(field.get(), entry.getValue())) {
                return Optional.of(errorOfField(field.get(), entry.getValue(), path));
            }
        }
        return Optional.empty();
    }

    private static String errorOfField(FieldDescriptor field, JsonElement value, String path) {
        if (field.isMapField()) {
            return path + " must be an object whose values are strings.";
        }
        if (!field.isRepeated()) {
            return errorOfValue(field, value, path);
        }
        if (value instanceof JsonArray items) {
            for (int i = 0; i < items.size(); i++) {
                JsonArray alone = new JsonArray();
                alone.add(items.get(i));
                if (!fits(field, alone)) {
                    return errorOfValue(field, items.get(i), path + "[" + i + "]");
                }
            }
        }
        return path + " must be a list.";
    }

    private static String errorOfValue(FieldDescriptor field, JsonElement value, String path) {
        Optional<String> within = field.getJavaType() == FieldDescriptor.JavaType.MESSAGE
                        && wellKnownForm(field.getMessageType()).isEmpty()
                        && value instanceof JsonObject fields
                ? findError(fields, field.getMessageType(), path + ".")
                : Optional.empty();
        return within.orElseGet(() -> path + " must be " + form(field) + ".");
    }

    private static String form(FieldDescriptor field) {
        return switch (field.getJavaType()) {
            case BYTE_STRING -> "base64";
            case STRING -> "a string";
            case BOOLEAN -> "true or false";
            case INT, LONG -> "a whole number in the field's range";
            case FLOAT, DOUBLE -> "a number";
            case ENUM -> "one of " + field.getEnumType().getValues();
            case MESSAGE ->
                wellKnownForm(field.getMessageType()).orElse("an object that gives each field, or choice, once");
        };
    }

    private static Optional<String> wellKnownForm(Descriptor type) {
        return Optional.ofNullable(
                switch (type.getFullName()) {
                    case "google.protobuf.Duration" -> "a duration such as \"600s\"";
                    case "google.protobuf.Timestamp" -> "a time such as \"2026-01-31T09:30:00Z\"";
                    case "google.protobuf.FieldMask" -> "a string such as \"labels,ackDeadlineSeconds\"";
                    default -> null;
                });
    }

    private static boolean fits(FieldDescriptor field, JsonElement value) {
        JsonObject alone = new JsonObject();
        alone.add(field.getName(), value);
        try {
            JsonFormat.parser().merge(alone.toString(), DynamicMessage.newBuilder(field.getContainingType()));
            return true;
        } catch (InvalidProtocolBufferException e) {
            return false;
        }
    }

    private static String shortened(String text) {
        return Ascii.truncate(text, MAX_SHOWN_CHARS, "...");
    }
}

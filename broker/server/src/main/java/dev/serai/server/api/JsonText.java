package dev.serai.server.api;

import static com.google.common.base.Preconditions.checkState;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.io.ByteSource;
import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PubsubMessage;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;

/**
 * A JSON document whose large values are turned into base64 only while it is read, so that they are never copied. Print
 * the document with a {@link Builder#placeholder(ByteString) placeholder} for each of those values, and give the text to {@link Builder#build}.
 *
 * @param bytes the document in UTF-8
 */
public record JsonText(ByteSource bytes, long size) {

    /** It is random and never leaves the process, so no user's text can hold it. */
    private static final ByteString PLACEHOLDER =
            ByteString.copyFromUtf8(UUID.randomUUID().toString());

    private static final Splitter AT_PLACEHOLDERS =
            Splitter.on(Base64.getEncoder().encodeToString(PLACEHOLDER.toByteArray()));

    /** A multiple of three, so that only the last part is padded. */
    private static final int PART_BYTES = 12 << 10;

    /** Collects the values of one document. */
    public static final class Builder {
        private final List<ByteString> values = new ArrayList<>();

        /** The bytes to print in the place of a value. Call it in the order in which the values are printed. */
        public ByteString placeholder(ByteString value) {
            if (value.isEmpty()) {
                return value;
            }
            values.add(value);
            return PLACEHOLDER;
        }

        /** The message with a placeholder for its data. */
        public PubsubMessage placeholder(PubsubMessage message) {
            return message.toBuilder().setData(placeholder(message.getData())).build();
        }

        /** The document, from the text that was printed with the placeholders. */
        public JsonText build(String printed) {
            List<String> texts = AT_PLACEHOLDERS.splitToList(printed);
            checkState(texts.size() == values.size() + 1, "Each placeholder must be printed once");
            List<ByteSource> parts = new ArrayList<>();
            long size = 0;
            for (int i = 0; i < texts.size(); i++) {
                byte[] text = texts.get(i).getBytes(UTF_8);
                parts.add(ByteSource.wrap(text));
                size += text.length;
                if (i < values.size()) {
                    parts.add(encodedWhenRead(values.get(i)));
                    size += (values.get(i).size() + 2L) / 3 * 4;
                }
            }
            return new JsonText(ByteSource.concat(parts), size);
        }
    }

    /** A document with no placeholders. */
    public static JsonText of(String json) {
        return new Builder().build(json);
    }

    private static ByteSource encodedWhenRead(ByteString value) {
        return ByteSource.concat(() -> IntStream.iterate(0, start -> start < value.size(), start -> start + PART_BYTES)
                .mapToObj(start -> value.substring(start, Math.min(value.size(), start + PART_BYTES)))
                .map(part -> ByteSource.wrap(Base64.getEncoder().encode(part.toByteArray())))
                .iterator());
    }
}

package dev.serai.app.client;

import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PubsubMessage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.TreeMap;

/** Formats numbers, durations and messages for people to read. */
public final class Formats {

    public static final String INDENT = "    ";

    private Formats() {}

    public static String number(long value) {
        return String.format(Locale.US, "%,d", value);
    }

    /** The two largest units, such as "3h 20m". */
    public static String age(Duration age) {
        if (age.toDays() > 0) {
            return age.toDays() + "d " + age.toHoursPart() + "h";
        }
        if (age.toHours() > 0) {
            return age.toHours() + "h " + age.toMinutesPart() + "m";
        }
        return (age.toMinutes() > 0 ? age.toMinutes() + "m " : "") + age.toSecondsPart() + "s";
    }

    /** An enum constant in lower-case words. */
    public static String words(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }

    /** The id and the data on one line, and below it the ordering key and each attribute. */
    public static List<String> message(PubsubMessage message) {
        List<String> lines = new ArrayList<>();
        lines.add(message.getMessageId() + "  " + data(message.getData()));
        if (!message.getOrderingKey().isEmpty()) {
            lines.add(INDENT + "ordering key " + message.getOrderingKey());
        }
        new TreeMap<>(message.getAttributesMap()).forEach((key, value) -> lines.add(INDENT + key + "=" + value));
        return lines;
    }

    private static String data(ByteString data) {
        return data.isValidUtf8()
                ? data.toStringUtf8()
                : "base64:" + Base64.getEncoder().encodeToString(data.toByteArray());
    }
}

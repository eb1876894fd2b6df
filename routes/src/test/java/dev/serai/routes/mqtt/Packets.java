package dev.serai.routes.mqtt;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;

/** Short MQTT packets that no client library would send, written as strings of one character to a byte. */
final class Packets {

    static final int PUBLISH_QOS_1 = 0x32;

    private Packets() {}

    static byte[] packet(int firstByte, String rest) {
        assertThat(rest).hasSizeLessThan(128);
        return ("" + (char) firstByte + (char) rest.length() + rest).getBytes(ISO_8859_1);
    }

    /** A string behind its length. */
    static String text(String bytes) {
        return "\0" + (char) bytes.length() + bytes;
    }

    static String properties(String bytes) {
        return (char) bytes.length() + bytes;
    }

    static String contentType(String type) {
        return "\3" + text(type);
    }

    static String responseTopic(String topic) {
        return (char) 0x08 + text(topic);
    }

    static String userProperty(String name, String value) {
        return (char) 0x26 + text(name) + text(value);
    }

    /** Reads a packet, and returns what follows its fixed header. */
    static byte[] read(InputStream in) throws IOException {
        in.skipNBytes(1);
        return in.readNBytes(in.read());
    }
}

package dev.serai.benchmarks;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.UUID;

/**
 * Makes numbered message bodies. A body is four bytes of number, and then orders as JSON text with random ids and
 * amounts. It compresses about as well as real events do, which zeros and random bytes do not.
 */
public final class Payloads {

    /** The usual length. */
    public static final int SIZE = 1024;

    /** The text repeats after this many bodies, which is far beyond a fast compressor's window. */
    private static final int DISTINCT = 1024;

    private static final byte[] TEXT = orders();

    private Payloads() {}

    /** A body of the usual length. */
    public static byte[] numbered(int number) {
        return numbered(number, SIZE);
    }

    /** A body of any length from four bytes. */
    public static byte[] numbered(int number, int length) {
        ByteBuffer body = ByteBuffer.allocate(length).putInt(number);
        for (int from = number % DISTINCT * SIZE; body.hasRemaining(); from = 0) {
            body.put(TEXT, from, Math.min(body.remaining(), TEXT.length - from));
        }
        return body.array();
    }

    /** The number that a body was made with. */
    public static int numberOf(byte[] body) {
        return ByteBuffer.wrap(body).getInt();
    }

    /** Whether the text is what its number calls for. */
    static boolean isIntact(byte[] body) {
        int at = Integer.BYTES;
        for (int from = numberOf(body) % DISTINCT * SIZE; at < body.length; from = 0) {
            int length = Math.min(body.length - at, TEXT.length - from);
            if (!Arrays.equals(body, at, at + length, TEXT, from, from + length)) {
                return false;
            }
            at += length;
        }
        return true;
    }

    private static byte[] orders() {
        Random random = new Random(1);
        List<String> states = List.of("placed", "paid", "packed", "shipped", "returned");
        StringBuilder text = new StringBuilder();
        while (text.length() < DISTINCT * SIZE) {
            text.append("{\"order\":\"").append(new UUID(random.nextLong(), random.nextLong()));
            text.append("\",\"customer\":\"").append(Long.toUnsignedString(random.nextLong(), 36));
            text.append("\",\"state\":\"").append(states.get(random.nextInt(states.size())));
            text.append("\",\"at\":").append(1_700_000_000_000L + random.nextInt(Integer.MAX_VALUE));
            text.append(",\"sku\":\"").append(Integer.toString(random.nextInt(Integer.MAX_VALUE), 36));
            text.append("\",\"cents\":").append(random.nextInt(100_000));
            text.append(",\"trace\":\"").append(Long.toHexString(random.nextLong()));
            text.append("\"}\n");
        }
        return Arrays.copyOf(text.toString().getBytes(US_ASCII), DISTINCT * SIZE);
    }
}

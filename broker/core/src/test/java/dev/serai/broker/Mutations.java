package dev.serai.broker;

import com.google.common.primitives.Bytes;
import java.util.Arrays;
import java.util.Random;

/** Seeded damage to a sound input, which takes a parser further than noise does. */
public final class Mutations {

    private Mutations() {}

    /** A copy with up to three runs of bytes replaced, inserted or removed. */
    public static byte[] of(byte[] sound, Random random) {
        byte[] bytes = sound;
        for (int edits = random.nextInt(3); edits >= 0; edits--) {
            int from = random.nextInt(bytes.length + 1);
            int to = Math.min(bytes.length, from + random.nextInt(3));
            byte[] with = new byte[random.nextInt(3)];
            for (int i = 0; i < with.length; i++) {
                with[i] = random.nextBoolean() ? sound[random.nextInt(sound.length)] : (byte) random.nextInt();
            }
            bytes = Bytes.concat(Arrays.copyOf(bytes, from), with, Arrays.copyOfRange(bytes, to, bytes.length));
        }
        return bytes;
    }
}

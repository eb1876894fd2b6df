package dev.serai.server.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.Resources;
import java.io.IOException;
import java.io.UncheckedIOException;

/** Serai's version. */
public final class Version {

    private Version() {}

    /** The version that Maven built. */
    public static String current() {
        try {
            return Resources.toString(Resources.getResource(Version.class, "version.txt"), UTF_8)
                    .strip();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

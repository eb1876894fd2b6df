package dev.serai.benchmarks.overload.app;

import java.util.Locale;

/** Where the app keeps its messages. */
public enum Backend {
    FILE,
    KAFKA;

    /** The data directory of {@link #FILE}, in the app's working directory. */
    public static final String DATA = "data";

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}

package dev.serai.broker.internal.time;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Converts the durations that callers give. */
public final class Millis {

    private Millis() {}

    /** Milliseconds that are not negative, and can be added to a time without overflow, even for "for ever". */
    public static long bounded(Duration duration) {
        return Math.max(0, Math.min(TimeUnit.MILLISECONDS.convert(duration), Long.MAX_VALUE / 2));
    }
}

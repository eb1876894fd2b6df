package dev.serai.app.client;

import dev.serai.broker.internal.topology.DurationText;
import java.time.Duration;
import java.util.Optional;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads a duration in the form that the topology file uses, such as {@code 1h30m}. */
public final class DurationConverter implements ITypeConverter<com.google.protobuf.Duration> {

    public static Optional<Duration> parse(String text) {
        return DurationText.toSeconds(text).map(seconds -> Duration.parse("PT" + seconds));
    }

    @Override
    public com.google.protobuf.Duration convert(String text) {
        Duration duration = parse(text)
                .orElseThrow(() -> new TypeConversionException("give a duration with its unit, such as 10s or 1h30m."));
        return com.google.protobuf.Duration.newBuilder()
                .setSeconds(duration.toSeconds())
                .setNanos(duration.toNanosPart())
                .build();
    }
}

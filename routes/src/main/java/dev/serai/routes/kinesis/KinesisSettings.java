package dev.serai.routes.kinesis;

import dev.serai.routes.bridge.ConfirmedChanges;
import dev.serai.routes.bridge.Setting;
import dev.serai.routes.bridge.Settings;
import dev.serai.routes.bridge.StartFrom;
import java.time.Duration;
import java.util.regex.Pattern;

/**
 * The checked settings of one bridge from Kinesis, apart from its connection.
 *
 * @param pollInterval the wait before asking a shard again that had no more to give
 * @param readers how many shards are being fetched or stored at any moment, which bounds threads and memory
 */
record KinesisSettings(
        String stream, StartFrom startFrom, Duration pollInterval, int readers, ConfirmedChanges confirmed) {

    private static final Pattern STREAM_NAME = Pattern.compile("[a-zA-Z0-9_.-]{1,128}");

    /** Well within the five minutes for which an iterator is valid. */
    private static final Duration MAX_POLL_INTERVAL = Duration.ofMinutes(1);

    /** The size of the SDK's connection pool. */
    private static final int MAX_READERS = 50;

    static KinesisSettings read(Settings settings) {
        String stream = readStream(settings);
        StartFrom startFrom = settings.startFrom();
        if (startFrom instanceof StartFrom.Group) {
            throw settings.get(Settings.START_FROM)
                    .error("Kinesis has no consumer groups: start from earliest, latest or a time.");
        }
        return new KinesisSettings(
                stream,
                startFrom,
                settings.find("pollInterval").map(KinesisSettings::pollInterval).orElse(Duration.ofSeconds(1)),
                settings.find("readers")
                        .map(readers -> (int) readers.number(1, MAX_READERS))
                        .orElse(8),
                new ConfirmedChanges(settings));
    }

    static String readStream(Settings settings) {
        Setting stream = settings.get("stream");
        if (!STREAM_NAME.matcher(stream.text()).matches()) {
            throw stream.mustBe("a stream's name, of up to 128 letters, digits, dots, dashes and underscores");
        }
        return stream.text();
    }

    private static Duration pollInterval(Setting setting) {
        Duration interval = setting.duration();
        if (interval.compareTo(ShardReadLimiter.MIN_WAIT) < 0 || interval.compareTo(MAX_POLL_INTERVAL) > 0) {
            throw setting.mustBe("from 200ms, since a shard takes five reads a second, to 1m");
        }
        return interval;
    }
}

package dev.serai.app.client.admin;

import com.google.protobuf.Timestamp;
import com.google.protobuf.util.Timestamps;
import com.google.pubsub.v1.SeekRequest;
import dev.serai.app.client.CommandOutput;
import dev.serai.app.client.DurationConverter;
import dev.serai.app.client.ServerClient;
import dev.serai.app.client.SubscriptionCommand;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code serai seek}. */
@Command(
        name = "seek",
        description = "Moves a subscription to a time or a snapshot.",
        footer = {
            "  serai seek billing --time 2h       replays two hours, if they were retained",
            "  serai seek billing --time now      drops the whole backlog",
            "  serai seek billing --snapshot before-deploy"
        })
public final class SeekCommand extends SubscriptionCommand {

    @Option(
            names = "--time",
            paramLabel = "TIME",
            description = "2026-01-31T09:30:00Z, now, or how long ago, such as 15m. All that is older gets acked.")
    @Nullable
    String time;

    @Option(names = "--snapshot", paramLabel = "SNAPSHOT", description = "One that 'serai snapshots create' made.")
    @Nullable
    String snapshot;

    private SeekCommand() {}

    @Override
    protected void run(ServerClient client, CommandOutput output) {
        SeekRequest.Builder request = SeekRequest.newBuilder();
        if (time != null && snapshot == null) {
            request.setTime(timestamp(time));
        } else if (snapshot != null && time == null) {
            request.setSnapshot(client.snapshot(snapshot));
        } else {
            throw wrongUsage("Give either --time or --snapshot.");
        }
        request.setSubscription(client.subscription(subscription));
        var unused = client.subscriber().seek(request.build());
        output.line("Moved " + subscription + " to "
                + (request.hasTime() ? Timestamps.toString(request.getTime()) : snapshot) + ".");
    }

    private Timestamp timestamp(String text) {
        try {
            Optional<Duration> ago = text.equals("now") ? Optional.of(Duration.ZERO) : DurationConverter.parse(text);
            Instant instant = ago.map(Instant.now()::minus)
                    .orElseGet(() -> OffsetDateTime.parse(text).toInstant());
            return Timestamps.checkValid(
                    Timestamp.newBuilder().setSeconds(instant.getEpochSecond()).setNanos(instant.getNano()));
        } catch (DateTimeException | IllegalArgumentException e) {
            throw wrongUsage(
                    "Write --time with its zone, as 2026-01-31T09:30:00Z, or as now, or as how long ago: 15m.");
        }
    }
}

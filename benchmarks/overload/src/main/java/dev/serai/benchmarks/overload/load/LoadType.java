package dev.serai.benchmarks.overload.load;

import dev.serai.benchmarks.overload.app.Backend;
import dev.serai.benchmarks.overload.client.Clients;
import java.time.Duration;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** The loads that there are, with their sizes. */
public enum LoadType {
    NODE("%,d subscriptions, %,d messages"),
    PUSH("%,d subscriptions, %,d messages"),
    LARGE("%,d connections, %,d messages each"),
    BACKLOG("%,d subscriptions, %,d messages"),
    UPLOADS("%,d uploads"),
    UNREAD("%,d streams, %,d messages"),
    CYCLES("%,d cycles"),
    SEEK("%2$,d messages"),
    SPARSE("%2$,d messages"),
    FAILING("%2$,d messages"),
    SCHEMA("%,d connections, %,d messages each"),
    DELETION("%2$,d messages"),
    SIBLING("%2$,d failing messages"),
    IDLE("%,d subscriptions");

    private final String sizeFormat;

    LoadType(String sizeFormat) {
        this.sizeFormat = sizeFormat;
    }

    /** Its size, or nothing if it does not run on this backend at this scale. */
    public Optional<Size> size(Backend backend, Scale scale) {
        boolean kafka = backend == Backend.KAFKA;
        // For each scale in turn, the count and the messages
        int[][] sizes =
                switch (this) {
                    case NODE -> new int[][] {{10, 2000}, {50, 5000}, {kafka ? 200 : 500, kafka ? 1000 : 5000}};
                    case PUSH -> new int[][] {{4, 50}, {8, 300}, {80, 60}};
                    case LARGE -> new int[][] {{4, 4}, {6, 4}, {60, 4}};
                    case BACKLOG -> new int[][] {{4, 10_000}, {10, 50_000}, {100, 50_000}};
                    case UPLOADS -> new int[][] {{2, 4}, {5, 4}, {50, 4}};
                    case UNREAD -> new int[][] {{10, 100}, {20, 300}, {200, 300}};
                    case CYCLES ->
                        kafka
                                ? new int[][] {{4, 0}, {50, 0}, {200, 0}}
                                : new int[][] {{200, 0}, {5000, 0}, {50_000, 0}};
                    case SEEK -> new int[][] {{1, 20_000}, {1, 1_000_000}, {1, kafka ? 3_000_000 : 10_000_000}};
                    case SPARSE -> kafka ? new int[][] {} : new int[][] {{1, 10_000}, {1, 100_000}, {1, 1_000_000}};
                    case FAILING -> new int[][] {{1, 100}, {1, 1000}, {1, 10_000}};
                    case SCHEMA -> new int[][] {{1, 2}, {2, 10}, {20, 10}};
                    case DELETION -> new int[][] {{1, 10_000}, {1, 100_000}, {1, 1_000_000}};
                    case SIBLING -> kafka ? new int[][] {{}, {1, 100_000}} : new int[][] {};
                    case IDLE -> kafka ? new int[][] {{}, {200, 16}} : new int[][] {};
                };
        return Arrays.stream(sizes)
                .skip(List.of(Scale.values()).indexOf(scale))
                .findFirst()
                .filter(size -> size.length > 0)
                .map(size -> new Size(size[0], size[1]));
    }

    public Load create(Clients clients, Size size) {
        return switch (this) {
            case NODE -> new NodeClients(clients, size);
            case PUSH -> new SlowPushEndpoint(clients, size);
            case LARGE -> new LargePublishes(clients, size);
            case BACKLOG -> new Backlogs(clients, size);
            case UPLOADS -> new StalledUploads(clients, size);
            case UNREAD -> new UnreadStreams(clients, size);
            case CYCLES -> new CreateAndDelete(clients, size);
            case SEEK -> new FilteredSeek(clients, size);
            case SPARSE -> new SparseBacklog(clients, size);
            case FAILING -> new FailingRoute(clients, size);
            case SCHEMA -> new SchemaChecks(clients, size);
            case DELETION -> new BacklogDeletion(clients, size);
            case SIBLING -> new FailingSibling(clients, size);
            case IDLE -> new IdleSubscriptions(clients, size);
        };
    }

    /** The Camel routes that the app needs for it, in YAML. */
    public String routes() {
        return this == FAILING ? FailingRoute.ROUTE : "";
    }

    /** Whether it is only a measurement, which means nothing beside other loads. */
    public boolean runsOnlyAlone() {
        return this == SIBLING || this == IDLE;
    }

    /** Whether the quiet topic's publishes have a target for their p99 during it. */
    public boolean hasLatencyTarget() {
        return EnumSet.of(BACKLOG, SEEK, SCHEMA, DELETION).contains(this);
    }

    /** The time between the quiet topic's publishes, whose CPU time would count against an idle app. */
    public Duration quietInterval() {
        return Duration.ofMillis(this == IDLE ? 2000 : 20);
    }

    public String describe(Size size) {
        return String.format(Locale.ROOT, sizeFormat, size.count(), size.messages());
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}

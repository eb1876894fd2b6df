package dev.serai.benchmarks.overload.load;

import dev.serai.benchmarks.overload.app.Backend;
import dev.serai.benchmarks.overload.client.Clients;
import java.time.Duration;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Map;

/** The loads that there are, with their sizes. */
public enum LoadType {
    NODE("%,d subscriptions, %,d messages"),
    PUSH("%,d subscriptions, %,d messages"),
    LARGE("%,d connections, %,d messages each"),
    BACKLOG("%,d subscriptions, %,d messages"),
    UPLOADS("%,d uploads"),
    UNREAD("%,d streams, %,d messages"),
    CYCLES("%,d cycles, %,d at a time"),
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

    /** Its size at each scale at which it runs on this backend. Some are below ten times, to end within minutes. */
    public Map<Scale, Size> sizes(Backend backend) {
        boolean kafka = backend == Backend.KAFKA;
        return switch (this) {
            case NODE -> scales(new Size(10, 2000), new Size(50, 5000), new Size(500, 5000));
            case PUSH -> scales(new Size(4, 50), new Size(8, 300), new Size(80, 300));
            case LARGE -> byCount(4, 6, 60, 4);
            case BACKLOG -> scales(new Size(4, 10_000), new Size(10, 50_000), new Size(100, 50_000));
            case UPLOADS -> byCount(2, 5, 50, 4);
            case UNREAD -> scales(new Size(10, 100), new Size(20, 300), new Size(200, 300));
            case CYCLES ->
                kafka ? scales(new Size(4, 2), new Size(500, 32), new Size(1500, 32)) : byCount(40, 5000, 50_000, 1);
            case SEEK -> byMessages(20_000, 1_000_000, 10_000_000);
            case SPARSE -> kafka ? Map.of() : byMessages(10_000, 100_000, 1_000_000);
            case FAILING -> byMessages(100, 1000, 10_000);
            case SCHEMA -> scales(new Size(1, 2), new Size(2, 10), new Size(20, 10));
            case DELETION -> byMessages(10_000, 100_000, 1_000_000);
            case SIBLING -> kafka ? Map.of(Scale.ONE, new Size(1, 100_000)) : Map.of();
            case IDLE -> kafka ? Map.of(Scale.ONE, new Size(200, 16)) : Map.of();
        };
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

    private static Map<Scale, Size> scales(Size small, Size one, Size ten) {
        return Map.of(Scale.SHORT, small, Scale.ONE, one, Scale.TEN, ten);
    }

    private static Map<Scale, Size> byCount(int small, int one, int ten, int messages) {
        return scales(new Size(small, messages), new Size(one, messages), new Size(ten, messages));
    }

    private static Map<Scale, Size> byMessages(int small, int one, int ten) {
        return scales(new Size(1, small), new Size(1, one), new Size(1, ten));
    }
}

package dev.serai.camel.outbox;

import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.stream.Stream;
import org.apache.camel.CamelContext;

/** The relays of one Camel context. Their work is no exchange, so the test kit asks here whether it is done. */
public final class RunningRelays {

    private final Set<Relay> relays = new CopyOnWriteArraySet<>();

    private RunningRelays() {}

    /** Those of this context. */
    public static synchronized RunningRelays of(CamelContext context) {
        RunningRelays running = context.getCamelContextExtension().getContextPlugin(RunningRelays.class);
        if (running == null) {
            running = new RunningRelays();
            context.getCamelContextExtension().addContextPlugin(RunningRelays.class, running);
        }
        return running;
    }

    /** Describes each relay that has yet to publish what this context has committed, with what holds it up. */
    public Stream<String> describeWork() {
        return relays.stream()
                .filter(Relay::isBehind)
                .map(relay -> "an outbox has rows to publish"
                        + (relay.problems().isEmpty() ? "" : " (" + String.join(" ", relay.problems()) + ")"));
    }

    void add(Relay relay) {
        relays.add(relay);
    }

    void remove(Relay relay) {
        relays.remove(relay);
    }
}

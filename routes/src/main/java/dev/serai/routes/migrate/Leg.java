package dev.serai.routes.migrate;

import static dev.serai.broker.BrokerException.await;

import com.google.common.hash.HashCode;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.internal.rules.Names;
import dev.serai.routes.bridge.DeclaredBridge;
import dev.serai.routes.bridge.Intake;
import dev.serai.routes.bridge.WayBack;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.camel.CamelContext;
import org.jspecify.annotations.Nullable;

/** One bridge of a migration, and the log at its far end, which is opened when it is first needed. */
final class Leg implements AutoCloseable {

    private final DeclaredBridge bridge;
    private final RecordLog.Type type;
    private final CamelContext camel;
    private final String project;
    private final Map<Leg, Boolean> writesToSource = new HashMap<>();
    private @Nullable RecordLog log;

    Leg(DeclaredBridge bridge, RecordLog.Type type, CamelContext camel, String project) {
        this.bridge = bridge;
        this.type = type;
        this.camel = camel;
        this.project = project;
    }

    String name() {
        return bridge.name();
    }

    DeclaredBridge bridge() {
        return bridge;
    }

    RecordLog log() {
        if (log == null) {
            try {
                log = type.open(bridge.settings(), camel);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new CancellationException();
            }
        }
        return log;
    }

    Folder folder(Site site) {
        return new Folder(site.data(), name());
    }

    /** The full name of the topic that a bridge in feeds, or of the subscription that a bridge out reads. */
    String resource() {
        return bridge.isOut()
                ? Names.subscription(project, bridge.resource())
                : Names.topic(project, bridge.resource());
    }

    /** Its topic, which must exist. */
    String topic(Site site) {
        return bridge.isOut()
                ? await(site.broker().getSubscription(resource())).getTopic()
                : await(site.broker().getTopic(resource())).getName();
    }

    /** Whether this is a bridge out that writes to what a bridge in reads, under any address. */
    boolean writesToSourceOf(Leg in) {
        return writesToSource.computeIfAbsent(
                in,
                unused -> bridge.writesToSourceOf(in.bridge) || (bridge.namesSourceOf(in.bridge) && sharesLogWith(in)));
    }

    /** Whether a part of this bridge's source concerns a subscription, which took over from a group at these positions. */
    boolean reaches(Span span, Subscription subscription, Map<String, Position> group) {
        return group.containsKey(span.part())
                || bridge.sourceFilter(subscription.getFilter()).passes(Span.sourceOf(span.part()));
    }

    /** What this bridge out sends if it is a way back. */
    WayBack asWayBack(Site site) {
        return bridge.asWayBack(
                site.find(resource()).map(Subscription::getFilter).orElse(""));
    }

    /** Waits for the first session of its bridge in. On a cluster, a killed step holds the role for a while. */
    @CanIgnoreReturnValue
    Intake awaitTurn(DeclaredBridge.Running running, Site site) throws InterruptedException {
        boolean shared = site.broker().state().isShared();
        Duration limit = shared ? site.patience().multipliedBy(2) : Duration.ofMinutes(1);
        try {
            return running.intake().get(limit.toMillis(), TimeUnit.MILLISECONDS);
        } catch (ExecutionException | TimeoutException e) {
            if (shared) {
                throw Refusal.of("A node of the cluster is running the bridge '" + name() + "', which this step needs"
                        + " for itself: stop it on every node, and run the step again.");
            }
            throw new IllegalStateException("It did not start", e);
        }
    }

    /** Where in a source of this kind a message came from, if it did. */
    Optional<RecordLog.Place> placeOf(PubsubMessage message) {
        return log().placeOf(message);
    }

    /** The key in a scratch table of a quarantine's entry: its place, or for a bridge out its message's id. */
    Optional<ByteString> quarantineKey(String sourceId) {
        return bridge.isOut()
                ? Optional.of(TableKeys.QUARANTINED.of(Names.id(sourceId)))
                : log().locate(sourceId).map(TableKeys.QUARANTINED::of);
    }

    /** The content of the record that a message is, or would be; of no record, if its attributes make none. */
    HashCode contentOf(PubsubMessage message, String topic) {
        try {
            return log().contentOf(message, topic);
        } catch (IllegalArgumentException e) {
            return new Digest().finish();
        }
    }

    /** The likeness that goes with {@link #contentOf}. */
    Likeness likenessOf(PubsubMessage message, String topic) {
        try {
            return log().likenessOf(message, topic);
        } catch (IllegalArgumentException e) {
            return Likeness.NONE;
        }
    }

    @Override
    public void close() {
        if (log != null) {
            log.close();
        }
    }

    private boolean sharesLogWith(Leg other) {
        try {
            return !Collections.disjoint(log().ids(), other.log().ids());
        } catch (CancellationException e) {
            throw e;
        } catch (RuntimeException e) {
            // A copy to a namesake can be verified after its source is shut down. A step that needs this end reports
            // it.
            return false;
        }
    }
}

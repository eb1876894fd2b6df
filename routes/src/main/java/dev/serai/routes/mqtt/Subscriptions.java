package dev.serai.routes.mqtt;

import com.google.common.base.Splitter;
import com.google.protobuf.ByteString;
import dev.serai.routes.bridge.Batch;
import dev.serai.routes.bridge.CheckpointReader;
import dev.serai.routes.bridge.Intake;
import dev.serai.routes.bridge.Lane;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Brings the subscriptions of the broker's session into line with the listed filters, over one connection. */
final class Subscriptions {

    private static final Logger LOG = LoggerFactory.getLogger(Subscriptions.class);

    /** Every filter that the broker's session may hold. It is absent until there has been a session. */
    private static final String FILTERS = "filters";

    /** Those of them that are wider than the filters that were listed. */
    private static final String WIDENED = "widened";

    /** MQTT allows it in no filter. */
    private static final String SEPARATOR = "\0";

    private final Connection connection;
    private final Intake intake;
    private final Lane lane;
    private final List<Filter> listed;
    private final SubscriptionPlan narrowest;
    private final Set<String> held;

    /** Also those that this connection ends, since the broker may have queued messages for them. */
    private final Set<Filter> widened = new LinkedHashSet<>();

    private SubscriptionPlan plan;
    private CompletableFuture<Void> answer = new CompletableFuture<>();
    private boolean made;

    Subscriptions(List<String> filters, boolean identified, Connection connection, Intake intake, Lane lane) {
        this.connection = connection;
        this.intake = intake;
        this.lane = lane;
        listed = filters.stream().map(Filter::of).toList();
        narrowest = SubscriptionPlan.of(listed, identified);
        plan = narrowest.withoutAmbiguity();
        held = new LinkedHashSet<>(heldIn(intake));
        read(intake, WIDENED).forEach(filter -> widened.add(Filter.of(filter)));
        widened.addAll(widenedIn(plan));
    }

    /** Every filter that a bridge's session may hold; none until it has had a session. */
    static List<String> heldIn(CheckpointReader checkpoints) {
        return read(checkpoints, FILTERS);
    }

    /** Sends the requests. Their answer may be behind a backlog, so the reading cannot wait for it. */
    void request() throws InterruptedException {
        held.addAll(plan.texts());
        store(held, widened);
        List<String> obsolete =
                held.stream().filter(filter -> !plan.texts().contains(filter)).toList();
        answer = connection.resubscribe(plan, obsolete);
    }

    /** Acts on the answer, if it has come, and tells whether the subscriptions were made just now. */
    boolean checkAnswer() throws InterruptedException {
        if (made || !answer.isDone()) {
            return false;
        }
        try {
            answer.join();
        } catch (CompletionException e) {
            if (!(e.getCause() instanceof Connection.Refused refused) || listed.contains(Filter.of(refused.filter))) {
                throw e;
            }
            // The broker's access rules allow only what was listed.
            held.remove(refused.filter);
            plan = narrowest;
            request();
            return false;
        }
        made = true;
        store(plan.texts(), widenedIn(plan));
        widenedIn(plan)
                .forEach(filter -> LOG.info(
                        "The bridge '{}' subscribes to '{}' in place of filters that overlap, and passes over what they do not match",
                        intake.bridge(),
                        filter.text()));
        plan.ambiguity()
                .ifPresent(filters -> intake.warn(
                        "overlap",
                        "The filters " + filters + " overlap, and the broker does not show which messages are copies."
                                + " One that matches both may be published twice: list filters that do not overlap."));
        return true;
    }

    /** Whether a message came only because a filter was widened. */
    boolean isUnwanted(Arrival arrival) {
        return widened.stream().anyMatch(filter -> filter.matches(arrival.topic()))
                && listed.stream().noneMatch(filter -> filter.matches(arrival.topic()));
    }

    private List<Filter> widenedIn(SubscriptionPlan chosen) {
        return chosen.filters().stream()
                .filter(filter -> !listed.contains(filter))
                .toList();
    }

    private void store(Collection<String> filters, Collection<Filter> wider) throws InterruptedException {
        Batch batch = new Batch();
        batch.put(FILTERS, join(filters));
        batch.put(WIDENED, join(wider.stream().map(Filter::text).toList()));
        MqttSource.store(lane, batch);
    }

    private static ByteString join(Collection<String> filters) {
        return ByteString.copyFromUtf8(String.join(SEPARATOR, filters));
    }

    private static List<String> read(CheckpointReader checkpoints, String key) {
        return Splitter.on(SEPARATOR)
                .omitEmptyStrings()
                .splitToList(checkpoints.get(key).orElse(ByteString.EMPTY).toStringUtf8());
    }
}

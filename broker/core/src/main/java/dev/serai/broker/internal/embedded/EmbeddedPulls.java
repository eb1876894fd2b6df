package dev.serai.broker.internal.embedded;

import static com.google.common.base.Preconditions.checkArgument;

import dev.serai.broker.BrokerException;
import dev.serai.broker.Pulls;
import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.rules.ServingRules;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/** {@link Pulls} on the embedded engine. */
final class EmbeddedPulls implements Pulls {

    private record Parsed(String text, @Nullable AckId id) {
        @Nullable
        AckId idIn(LiveSubscription subscription) {
            return id != null && id.subscriptionId() == subscription.id() ? id : null;
        }
    }

    private final EventLoop loop;
    private final Gateway gateway;
    private final Set<Stream> open = ConcurrentHashMap.newKeySet();

    EmbeddedPulls(EventLoop loop, Gateway gateway) {
        this.loop = loop;
        this.gateway = gateway;
    }

    @Override
    public CompletableFuture<Stream> open(String subscription, long maxOutstandingMessages, long maxOutstandingBytes) {
        checkArgument(maxOutstandingMessages > 0 && maxOutstandingBytes > 0, "Flow-control limits must be at least 1");
        return gateway.read(() -> Names.checkSubscription(subscription), engine -> {
            LiveSubscription live = engine.catalog().subscription(subscription);
            live.checkServes(false);
            PullStream stream = new PullStream(
                    loop, live, engine.round(), maxOutstandingMessages, maxOutstandingBytes, open::remove);
            live.streams().add(stream);
            open.add(stream);
            if (gateway.isClosed()) {
                stream.close();
            }
            return stream;
        });
    }

    @Override
    public CompletableFuture<Set<String>> acknowledge(String subscription, List<String> ackIds) {
        return forEach(subscription, ackIds, PulledLeases::ack);
    }

    @Override
    public CompletableFuture<Set<String>> modifyAckDeadline(
            String subscription, List<String> ackIds, Duration deadline) {
        return BrokerException.attempt(() -> {
            ServingRules.checkDeadline(deadline);
            return forEach(subscription, ackIds, (leases, id) -> leases.modifyDeadline(id, deadline.toMillis()));
        });
    }

    @Override
    public CompletableFuture<Set<String>> release(String subscription, List<String> ackIds) {
        return forEach(subscription, ackIds, PulledLeases::release);
    }

    void closeStreams() {
        open.forEach(Stream::close);
    }

    private CompletableFuture<Set<String>> forEach(
            String subscription, List<String> ackIds, BiPredicate<PulledLeases, AckId> action) {
        List<Parsed> ids =
                ackIds.stream().map(text -> new Parsed(text, AckId.parse(text))).toList();
        return gateway.change(() -> Names.checkSubscription(subscription), engine -> {
            LiveSubscription live = engine.catalog().subscription(subscription);
            live.checkServes(false);
            if (!live.isExactlyOnce()) {
                ids.forEach(parsed -> checkIssuedBy(live, parsed));
            }
            Set<String> refused = new LinkedHashSet<>();
            for (Parsed parsed : ids) {
                AckId id = parsed.idIn(live);
                if (id == null || !action.test(live.pulled(), id)) {
                    refused.add(parsed.text());
                }
            }
            return refused;
        });
    }

    private static void checkIssuedBy(LiveSubscription subscription, Parsed parsed) {
        if (parsed.idIn(subscription) == null) {
            throw ServingRules.notIssued(subscription.settings(), parsed.text());
        }
    }
}

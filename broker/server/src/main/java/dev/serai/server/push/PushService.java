package dev.serai.server.push;

import com.google.pubsub.v1.Subscription;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.concurrent.ThreadGuard;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.broker.internal.rules.PushRules;
import dev.serai.server.api.PendingPublishes;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.hc.client5.http.DnsResolver;
import org.apache.hc.client5.http.SystemDefaultDnsResolver;
import org.jspecify.annotations.Nullable;

/** Delivers every push subscription of a broker, including those that are created or changed later. */
public final class PushService implements AutoCloseable {

    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(5);

    private final ThreadGuard guard = new ThreadGuard("Push delivery", why -> stopPushing());
    private final PushEventLoop loop;
    private final LocalTokenIssuer tokens;
    private final RequestCounts counts = new RequestCounts();
    private final PusherManager pushers;
    private final Broker.Watch watch;
    private final AtomicBoolean closed = new AtomicBoolean();

    private PushService(Broker broker, PushOptions options, PendingPublishes pendingPublishes, DnsResolver dns) {
        loop = new PushEventLoop(options.clock(), guard);
        tokens = new LocalTokenIssuer(broker, options.clock());
        pushers = new PusherManager(
                broker,
                loop,
                settings -> new PushRequestFactory(
                        settings, options.googleTokensFor(settings).orElse(tokens)),
                pendingPublishes,
                counts,
                dns,
                guard,
                MemoryBudget.ofProcess());
        watch = broker.watchSubscriptions(this::refresh);
    }

    /**
     * Starts to push. Close the result before the broker.
     *
     * @param pendingPublishes those of the server through which clients publish
     * @throws BrokerException if the broker cannot list or watch its subscriptions
     */
    public static PushService start(Broker broker, PushOptions options, PendingPublishes pendingPublishes) {
        return start(broker, options, pendingPublishes, SystemDefaultDnsResolver.INSTANCE);
    }

    static PushService start(Broker broker, PushOptions options, PendingPublishes pendingPublishes, DnsResolver dns) {
        PushService push = new PushService(broker, options, pendingPublishes, dns);
        push.loop.start();
        try {
            BrokerException.await(broker.listSubscriptions(Broker.ALL_PROJECTS)).stream()
                    .filter(PushRules::pushes)
                    .map(Subscription::getName)
                    .forEach(push::refresh);
        } catch (RuntimeException e) {
            push.close();
            throw e;
        }
        return push;
    }

    /**
     * The public key that verifies the broker's own tokens, as a JSON Web Key Set. The first call blocks while the key
     * is read or made.
     *
     * @throws BrokerException if the broker cannot read or store the key
     */
    public String jwks() {
        return tokens.jwks();
    }

    /** For each push subscription, by its full name, how many requests have ended in each class of response. */
    public Map<String, Map<String, Long>> requestCounts() {
        return counts.snapshot();
    }

    /** Why nothing is pushed any more, if a thread has failed. */
    public @Nullable BrokerException failure() {
        return guard.failure();
    }

    /** Waits up to five seconds for open requests. What is still unanswered then is handed back, using no attempt. */
    @Override
    public void close() {
        close(CLOSE_TIMEOUT);
    }

    void close(Duration timeout) {
        if (closed.compareAndSet(false, true)) {
            watch.close();
            CompletableFuture.completedFuture(pushers)
                    .thenComposeAsync(PusherManager::stop, loop)
                    .completeOnTimeout(null, timeout.toMillis(), TimeUnit.MILLISECONDS)
                    .join();
            loop.execute(pushers::abortRequests);
            loop.stop();
            pushers.close();
        }
    }

    private void stopPushing() {
        loop.execute(pushers::stopAtOnce);
    }

    private void refresh(String subscription) {
        loop.execute(() -> pushers.refresh(subscription));
    }
}

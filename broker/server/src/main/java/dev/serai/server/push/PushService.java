package dev.serai.server.push;

import com.google.pubsub.v1.Subscription;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.rules.PushRules;
import dev.serai.server.api.PendingPublishes;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.hc.client5.http.DnsResolver;
import org.apache.hc.client5.http.SystemDefaultDnsResolver;

/** Serves every push subscription of a broker, those that are created or changed later too. */
public final class PushService implements AutoCloseable {

    private static final Duration GRACE = Duration.ofSeconds(5);

    private final Scheduler scheduler;
    private final LocalTokens tokens;
    private final Pushers pushers;
    private final Broker.Watch watch;
    private final AtomicBoolean closed = new AtomicBoolean();

    private PushService(Broker broker, PushOptions options, PendingPublishes answers, DnsResolver names) {
        scheduler = new Scheduler(options.clock());
        tokens = new LocalTokens(broker, options.clock());
        pushers = new Pushers(
                broker,
                scheduler,
                settings ->
                        new Endpoint(settings, options.googleTokensFor(settings).orElse(tokens)),
                answers,
                names);
        watch = broker.watchSubscriptions(this::refresh);
    }

    /**
     * Starts to push. Close the result before the broker.
     *
     * @param answers those of the server through which clients publish
     * @throws BrokerException if the broker cannot list or watch its subscriptions
     */
    public static PushService start(Broker broker, PushOptions options, PendingPublishes answers) {
        return start(broker, options, answers, SystemDefaultDnsResolver.INSTANCE);
    }

    static PushService start(Broker broker, PushOptions options, PendingPublishes answers, DnsResolver names) {
        PushService push = new PushService(broker, options, answers, names);
        push.scheduler.start();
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
        return pushers.counts().snapshot();
    }

    /** Waits up to five seconds for open requests. What is still unanswered then is handed back, using no attempt. */
    @Override
    public void close() {
        close(GRACE);
    }

    void close(Duration grace) {
        if (closed.compareAndSet(false, true)) {
            watch.close();
            CompletableFuture.completedFuture(pushers)
                    .thenComposeAsync(Pushers::stop, scheduler)
                    .completeOnTimeout(null, grace.toMillis(), TimeUnit.MILLISECONDS)
                    .join();
            scheduler.execute(pushers::giveUp);
            scheduler.stop();
            pushers.close();
        }
    }

    private void refresh(String subscription) {
        scheduler.execute(() -> pushers.refresh(subscription));
    }
}

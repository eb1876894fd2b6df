package dev.serai.camel.ack;

import dev.serai.broker.Broker;
import dev.serai.broker.internal.concurrent.PendingFutures;
import dev.serai.broker.internal.log.SummarizingLogger;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.slf4j.Logger;

/** What the {@link ConsumerTransaction}s of one consumer share: its broker, and the commits that are on their way. */
public final class TransactedConsumer {
    /** Why {@code idempotentConsumer} is refused. */
    static final String IDEMPOTENT_CONSUMER = "idempotentConsumer() cannot run under transacted=true. It keeps its key"
            + " even if nothing is committed, so the next attempt would be skipped and its messages lost. Use the"
            + " consumer's deduplicationKey, which is stored with the commit.";

    private static final Logger LOG = SummarizingLogger.of(TransactedConsumer.class);

    private final String endpoint;
    private final Broker broker;
    private final PendingFutures commits = new PendingFutures();

    /** The endpoint is how messages refer to the consumer. */
    public TransactedConsumer(String endpoint, Broker broker) {
        this.endpoint = endpoint;
        this.broker = broker;
    }

    /** Refuses the routes that a checker has followed, if they cannot commit with the ack. */
    public void check(RouteChecker checker, Predicate<String> isOnOtherBroker) {
        if (checker.hasIdempotentConsumer()) {
            throw new IllegalArgumentException("In the routes from " + endpoint + ", " + IDEMPOTENT_CONSUMER);
        }
        for (String destination : checker.destinations()) {
            if (isOnOtherBroker.test(destination)) {
                throw new IllegalArgumentException(refusalOfOtherBroker(destination));
            }
        }
    }

    /** The number of commits that are neither durable nor refused yet. */
    public int pendingCommits() {
        return commits.all().size();
    }

    /** Waits for the pending commits, and until the messages of those that were refused are settled. */
    public void awaitCommits(Duration timeout) {
        PendingFutures.await(commits.all(), timeout);
    }

    Broker broker() {
        return broker;
    }

    String refusalOfOtherBroker(String other) {
        return endpoint + " has transacted=true, but " + other + " is on another broker, and so cannot be part of its"
                + " commit. Use a topic of the same broker, and forward from that in a route that is not transacted.";
    }

    void watch(CompletableFuture<?> commit, Consumer<ExchangeFailure> onRefusal) {
        commits.add(commit.whenComplete((ids, failure) -> {
            if (failure != null) {
                Throwable cause = failure instanceof CompletionException && failure.getCause() != null
                        ? failure.getCause()
                        : failure;
                // The exchange is over, so Camel's error handler logs nothing.
                LOG.warn("The commit of an exchange from {} failed: {}", endpoint, cause.getMessage());
                onRefusal.accept(ExchangeFailure.ofCommit(cause));
            }
        }));
    }
}

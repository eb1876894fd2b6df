package dev.serai.camel.outbox;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.concurrent.ThreadGuard;
import dev.serai.broker.internal.log.SummarizingLogger;
import dev.serai.broker.internal.memory.MemoryAccount;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.broker.internal.memory.MemoryUse;
import dev.serai.broker.internal.text.Secrets;
import dev.serai.camel.outbox.OutboxTable.Oldest;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.apache.camel.CamelContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * The thread that empties an outbox table. It works in rounds, each of which gives every topic with rows one batch. It
 * keeps no position, because rows commit out of the order of their ids: a row is either there or done.
 */
final class Relay {

    /** How often it looks for the rows of other instances, and retries what has failed. */
    static final Duration POLL_INTERVAL = Duration.ofSeconds(1);

    private static final Logger LOG = SummarizingLogger.of(Relay.class);
    private static final Duration NETWORK_TIMEOUT = Duration.ofMinutes(1);
    private static final Duration STOP_TIMEOUT = Duration.ofSeconds(5);
    private static final Duration ABANDONED_AFTER = Duration.ofMinutes(5);

    private interface Work {
        boolean run(Connection connection, OutboxTable table) throws SQLException, InterruptedException;
    }

    private final CamelContext context;
    private final DataSource dataSource;
    private final Broker broker;
    private final String brokerId;
    private final MemoryAccount memory = MemoryBudget.ofProcess().newAccount(MemoryUse.BRIDGES);
    private final Map<String, TopicRelay> topics = new ConcurrentHashMap<>();
    private final Semaphore wakeUps = new Semaphore(0);
    private final AtomicLong commits = new AtomicLong();
    private final CompletableFuture<@Nullable Void> checked = new CompletableFuture<>();
    private final ThreadGuard guard = new ThreadGuard("The outbox's relay", checked::completeExceptionally);
    private final Thread thread = ThreadGuard.daemon("serai-outbox", guard.guarded(this::run));

    private volatile boolean stopping;
    private volatile @Nullable String tableProblem;

    /** How many {@link #commits} there had been when a round last began that found no rows. */
    private volatile long relayedCommits;

    /** When the oldest row that the last round saw was written, by {@link System#nanoTime}. */
    private volatile @Nullable Long oldestRowNanos;

    Relay(CamelContext context, DataSource dataSource, Broker broker, String brokerId) {
        this.context = context;
        this.dataSource = dataSource;
        this.broker = broker;
        this.brokerId = brokerId;
    }

    /** Starts it, unless the table will not do. Its own thread checks that, since the caller may be in a transaction. */
    void start() {
        // A pool may load its driver through this.
        thread.setContextClassLoader(Thread.currentThread().getContextClassLoader());
        thread.start();
        try {
            checked.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException refusal ? refusal : e;
        }
    }

    /** A transaction of this instance has committed rows. */
    void committed() {
        commits.incrementAndGet();
        wakeUps.release();
    }

    /** Whether rows of such a transaction may still be in the table. */
    boolean isBehind() {
        return relayedCommits < commits.get();
    }

    /** Lets a batch that is under way finish, since it would otherwise be published again. */
    void stop() {
        stopping = true;
        wakeUps.release();
        Uninterruptibles.joinUninterruptibly(thread, STOP_TIMEOUT);
        thread.interrupt();
    }

    /** Why the relay is down for good, or null. */
    @Nullable
    BrokerException failure() {
        return guard.failure();
    }

    /** What keeps rows waiting. */
    List<String> problems() {
        return Stream.concat(Stream.of(tableProblem), topics.values().stream().map(TopicRelay::problem))
                .filter(Objects::nonNull)
                .toList();
    }

    Duration oldestRowAge() {
        Long written = oldestRowNanos;
        return written == null ? Duration.ZERO : Duration.ofNanos(System.nanoTime() - written);
    }

    private void run() {
        try {
            if (!checkTable()) {
                return;
            }
            while (!stopping) {
                wakeUps.drainPermits();
                // Until all routes have declared their subscriptions, a message could miss one.
                if (context.isStarting() || !relayRound()) {
                    var unused = wakeUps.tryAcquire(POLL_INTERVAL.toMillis(), MILLISECONDS);
                }
            }
        } catch (InterruptedException stopped) {
            LOG.debug("The relay was stopped in the middle of a batch, which stays in the table", stopped);
        }
    }

    private boolean checkTable() throws InterruptedException {
        try {
            withConnection((connection, table) -> {
                table.check();
                return true;
            });
        } catch (SQLException e) {
            failed(e);
        } catch (RuntimeException e) {
            checked.completeExceptionally(e);
            return false;
        }
        checked.complete(null);
        return true;
    }

    /** Returns whether there may be more to do at once. */
    private boolean relayRound() throws InterruptedException {
        try {
            return withConnection((connection, table) -> {
                long commitsBefore = commits.get();
                List<String> waiting = topicsWithRows(table.oldestOfEachTopic());
                connection.commit();
                if (waiting.isEmpty()) {
                    relayedCommits = commitsBefore;
                }
                boolean more = false;
                for (int i = 0; i < waiting.size() && !stopping; i++) {
                    more |= topics.computeIfAbsent(waiting.get(i), topic -> new TopicRelay(broker, topic, memory))
                            .relayBatch(table);
                    connection.commit();
                }
                return more;
            });
        } catch (SQLException | RuntimeException e) {
            // Some pools report an outage with an unchecked exception.
            failed(e);
            return false;
        }
    }

    private List<String> topicsWithRows(List<Oldest> rows) {
        String abandoned = rows.stream()
                .filter(row -> !row.broker().equals(brokerId) && row.age().compareTo(ABANDONED_AFTER) > 0)
                .findFirst()
                .map(row -> "Rows of serai_outbox have waited for over " + ABANDONED_AFTER.toMinutes()
                        + " minutes for another broker. If that is gone for good, this instance publishes them after: "
                        + OutboxTable.statementToMove(row.broker(), brokerId))
                .orElse(null);
        tableProblem = abandoned;
        if (abandoned != null) {
            LOG.warn("{}", abandoned);
        }
        // The rows of other brokers count too, since one that is gone reports nothing.
        oldestRowNanos = rows.stream()
                .map(Oldest::age)
                .max(Comparator.naturalOrder())
                .map(age -> System.nanoTime() - age.toNanos())
                .orElse(null);
        List<String> names = rows.stream()
                .filter(row -> row.broker().equals(brokerId))
                .map(Oldest::topic)
                .toList();
        topics.keySet().retainAll(Set.copyOf(names));
        return names;
    }

    private void failed(Exception failure) {
        String reason = Secrets.mask(String.valueOf(failure));
        tableProblem = "The table serai_outbox cannot be read: " + reason;
        LOG.warn("The relay cannot use the table serai_outbox, and keeps trying: {}", reason);
    }

    /** Borrows a connection for one piece of work, and gives it back as it was. */
    private boolean withConnection(Work work) throws SQLException, InterruptedException {
        try (Connection connection = dataSource.getConnection()) {
            boolean autoCommit = connection.getAutoCommit();
            int networkTimeout = connection.getNetworkTimeout();
            connection.setAutoCommit(false);
            connection.setNetworkTimeout(Runnable::run, (int) NETWORK_TIMEOUT.toMillis());
            Restore restore = () -> {
                connection.rollback();
                connection.setNetworkTimeout(Runnable::run, networkTimeout);
                connection.setAutoCommit(autoCommit);
            };
            try (restore) {
                return work.run(connection, new OutboxTable(connection, brokerId));
            }
        }
    }

    /** As a resource, its failure does not hide that of the work. */
    private interface Restore extends AutoCloseable {
        @Override
        void close() throws SQLException;
    }
}

package dev.serai.benchmarks.torture.workload;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.collect.Lists;
import com.google.pubsub.v1.PubsubMessage;
import com.zaxxer.hikari.HikariDataSource;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import org.apache.camel.ProducerTemplate;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.TransactionException;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * Publishes the load through the outbox, in concurrent database transactions. Some are rolled back, some are slow to
 * commit, and the commit of some fails.
 */
final class OutboxWorkload implements Workload {

    private static final int CONCURRENT_TRANSACTIONS = 6;
    private static final int MESSAGES_PER_TRANSACTION = 4;

    private enum Ending {
        COMMIT,
        ROLLBACK,
        FAILED_COMMIT
    }

    private final WorkloadContext context;
    private final OutboxDatabase database;
    private final TransactionTemplate transactions;
    private final ProducerTemplate template;
    private final Executor threads = Executors.newCachedThreadPool();
    private final Semaphore idle = new Semaphore(CONCURRENT_TRANSACTIONS);

    OutboxWorkload(WorkloadContext context, boolean usesOutbox, String url) {
        this.context = context;
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(url);
        database = new OutboxDatabase(pool);
        JdbcTransactionManager manager = new JdbcTransactionManager(pool);
        transactions = new TransactionTemplate(manager);
        template = context.startCamel(
                        Map.of("dataSource", pool, "transactionManager", manager), routes -> routes.from("direct:order")
                                .to(usesOutbox ? "pubsub:load?outbox=#dataSource" : "pubsub:load"))
                .createProducerTemplate();
    }

    @Override
    public void publish(List<PubsubMessage> batch) throws InterruptedException {
        for (List<PubsubMessage> messages : Lists.partition(batch, MESSAGES_PER_TRANSACTION)) {
            Ending ending =
                    context.oneIn(10) ? Ending.ROLLBACK : context.oneIn(20) ? Ending.FAILED_COMMIT : Ending.COMMIT;
            idle.acquire();
            threads.execute(() -> {
                transact(messages, ending);
                idle.release();
            });
        }
    }

    /** The table is asked last, so a transaction that commits meanwhile is still counted. */
    @Override
    public long onTheWay() {
        return CONCURRENT_TRANSACTIONS - idle.availablePermits() + database.outboxRows();
    }

    private void transact(List<PubsubMessage> messages, Ending ending) {
        try {
            transactions.executeWithoutResult(transaction -> {
                // Under these locks, the history has each key's messages in the order of their commits.
                database.lockKeys(messages);
                context.publisher().announce(messages);
                for (PubsubMessage message : messages) {
                    database.insert(message, context.oneIn(20) ? 10 : 0, ending == Ending.FAILED_COMMIT);
                    template.sendBody("direct:order", message);
                }
                if (ending == Ending.ROLLBACK) {
                    transaction.setRollbackOnly();
                }
            });
        } catch (DataAccessException | TransactionException failure) {
            if (ending != Ending.FAILED_COMMIT) {
                throw failure;
            }
        }
        if (ending == Ending.COMMIT) {
            var unused = context.publisher().recordOutcome(messages, completedFuture(true));
        }
    }
}

package dev.serai.camel.database;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.camel.spi.Registry;
import org.apache.camel.spring.spi.SpringTransactionPolicy;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Follows Spring's transactions. It listens to their managers, because a listener is called after every synchronization's
 * {@code beforeCommit}, can flush JPA, and also hears of a transaction without synchronization, such as one of JMS. A
 * transaction of any other manager is followed by a synchronization alone.
 */
final class SpringTransactions implements DatabaseTransactions.Manager, TransactionExecutionListener {

    /** Spring's state belongs to the thread, so all Camel contexts share this. */
    private static final SpringTransactions INSTANCE = new SpringTransactions();

    /** A transaction that has begun on this thread, and the one that it has suspended. */
    private record Begun(
            TransactionExecution execution,
            SpringTransaction transaction,
            boolean synchronizes,
            @Nullable Begun outer) {}

    private static final ThreadLocal<@Nullable Begun> INNERMOST = new ThreadLocal<>();

    private SpringTransactions() {}

    static DatabaseTransactions.Manager listenTo(Registry registry) {
        Set<Object> managers = new HashSet<>(registry.findByType(ConfigurableTransactionManager.class));
        if (DatabaseTransactions.hasClass("org.apache.camel.spring.spi.SpringTransactionPolicy")) {
            for (SpringTransactionPolicy policy : registry.findByType(SpringTransactionPolicy.class)) {
                managers.add(policy.getTransactionTemplate().getTransactionManager());
            }
        }
        for (Object manager : managers) {
            if (manager instanceof ConfigurableTransactionManager configurable) {
                INSTANCE.addTo(configurable);
            }
        }
        return INSTANCE;
    }

    private synchronized void addTo(ConfigurableTransactionManager manager) {
        // A new list, since a transaction on another thread may be reading the old one.
        List<TransactionExecutionListener> listeners = new ArrayList<>(manager.getTransactionExecutionListeners());
        if (!listeners.contains(this)) {
            listeners.add(this);
            manager.setTransactionExecutionListeners(listeners);
        }
    }

    @Override
    public @Nullable DatabaseTransaction current() {
        if (!TransactionSynchronizationManager.isSynchronizationActive()) {
            Begun begun = INNERMOST.get();
            return begun == null || begun.synchronizes() ? null : begun.transaction();
        }
        if (!TransactionSynchronizationManager.isActualTransactionActive()) {
            return null;
        }
        for (TransactionSynchronization registered : TransactionSynchronizationManager.getSynchronizations()) {
            if (registered instanceof SpringTransaction transaction) {
                return transaction.hasEnded() ? null : transaction;
            }
        }
        SpringTransaction transaction = new SpringTransaction(null);
        TransactionSynchronizationManager.registerSynchronization(transaction);
        return transaction;
    }

    @Override
    public boolean seesThisThread() {
        return TransactionSynchronizationManager.isSynchronizationActive();
    }

    @Override
    public void afterBegin(TransactionExecution execution, @Nullable Throwable failure) {
        if (failure == null && execution.isNewTransaction() && execution instanceof TransactionStatus status) {
            SpringTransaction transaction = new SpringTransaction(status);
            boolean synchronizes = TransactionSynchronizationManager.isSynchronizationActive();
            if (synchronizes) {
                TransactionSynchronizationManager.registerSynchronization(transaction);
            }
            INNERMOST.set(new Begun(execution, transaction, synchronizes, INNERMOST.get()));
        }
    }

    @Override
    public void beforeCommit(TransactionExecution execution) {
        Begun begun = INNERMOST.get();
        if (begun != null && begun.execution().equals(execution)) {
            begun.transaction().flushAndWrite();
        }
    }

    @Override
    public void afterCommit(TransactionExecution execution, @Nullable Throwable failure) {
        ended(execution, failure == null);
    }

    @Override
    public void afterRollback(TransactionExecution execution, @Nullable Throwable failure) {
        ended(execution, false);
    }

    private static void ended(TransactionExecution execution, boolean committed) {
        Begun begun = INNERMOST.get();
        if (begun != null && begun.execution().equals(execution)) {
            INNERMOST.set(begun.outer());
            begun.transaction().end(committed);
        }
    }
}

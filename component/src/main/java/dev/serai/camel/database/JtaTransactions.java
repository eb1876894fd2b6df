package dev.serai.camel.database;

import jakarta.persistence.EntityManager;
import jakarta.transaction.RollbackException;
import jakarta.transaction.Status;
import jakarta.transaction.Synchronization;
import jakarta.transaction.SystemException;
import jakarta.transaction.Transaction;
import jakarta.transaction.TransactionManager;
import jakarta.transaction.TransactionSynchronizationRegistry;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import javax.sql.DataSource;
import org.apache.camel.RuntimeCamelException;
import org.apache.camel.spi.Registry;
import org.jspecify.annotations.Nullable;

/** Follows the transactions of a JTA transaction manager. */
final class JtaTransactions implements DatabaseTransactions.Manager {

    /** Shared, so that a transaction keeps its publishes together across Camel contexts and new look-ups of its manager. */
    private static final Map<Transaction, JtaTransaction> OPEN = new ConcurrentHashMap<>();

    private final TransactionManager manager;

    /** It registers <i>interposed</i> synchronizations, which are called after all others. */
    private final @Nullable TransactionSynchronizationRegistry interposed;

    private final Runnable flush;

    private JtaTransactions(TransactionManager manager, Registry registry) {
        this.manager = manager;
        interposed = registry.findSingleByType(TransactionSynchronizationRegistry.class);
        flush = DatabaseTransactions.hasClass("jakarta.persistence.EntityManager") ? new JpaFlush(registry) : () -> {};
    }

    static List<JtaTransactions> find(Registry registry) {
        return registry.findByType(TransactionManager.class).stream()
                .map(manager -> new JtaTransactions(manager, registry))
                .toList();
    }

    @Override
    public @Nullable DatabaseTransaction current() {
        try {
            Transaction transaction = manager.getTransaction();
            // A thread may still have a transaction that has committed, during that transaction's callbacks.
            if (transaction == null || transaction.getStatus() == Status.STATUS_COMMITTED) {
                return null;
            }
            JtaTransaction known = OPEN.get(transaction);
            return known != null ? known : join(transaction);
        } catch (SystemException e) {
            throw new RuntimeCamelException(e);
        }
    }

    @Override
    public boolean seesThisThread() {
        return true;
    }

    private JtaTransaction join(Transaction transaction) throws SystemException {
        JtaTransaction joined = new JtaTransaction(transaction);
        OPEN.put(transaction, joined);
        if (register(transaction, joined, interposed)) {
            // If it is too late for this one, the flush is left to JPA.
            var unused = register(transaction, new Flush(joined), null);
        } else {
            OPEN.remove(transaction);
            switch (transaction.getStatus()) {
                // The transaction's last callbacks are running already.
                case Status.STATUS_ACTIVE -> joined.writeBeforeCommit();
                case Status.STATUS_MARKED_ROLLBACK -> joined.dropPublishes();
                default -> joined.end(false);
            }
        }
        return joined;
    }

    /** Returns false if it is too late, or the transaction can only roll back. */
    private static boolean register(
            Transaction transaction,
            Synchronization synchronization,
            @Nullable TransactionSynchronizationRegistry interposed)
            throws SystemException {
        try {
            if (interposed != null) {
                interposed.registerInterposedSynchronization(synchronization);
            } else {
                transaction.registerSynchronization(synchronization);
            }
            return true;
        } catch (IllegalStateException | RollbackException refused) {
            return false;
        }
    }

    private final class JtaTransaction extends DatabaseTransaction implements Synchronization {
        private final Transaction transaction;
        private boolean registeredAgain;

        JtaTransaction(Transaction transaction) {
            this.transaction = transaction;
        }

        /** A pool enlists its connections by itself, and JTA cannot tell whether it did. */
        @Override
        public DataSource enlisted(DataSource dataSource) {
            return dataSource;
        }

        @Override
        public void beforeCompletion() {
            try {
                if (!registeredAgain) {
                    // That puts it behind the synchronizations that were registered since the first publish.
                    registeredAgain = true;
                    if (register(transaction, this, interposed)) {
                        return;
                    }
                }

                if (transaction.getStatus() == Status.STATUS_ACTIVE) {
                    writeBeforeCommit();
                }
            } catch (SystemException e) {
                throw new RuntimeCamelException(e);
            }
        }

        @Override
        public void afterCompletion(int status) {
            OPEN.remove(transaction);
            end(status == Status.STATUS_COMMITTED);
        }
    }

    /**
     * Flushes JPA, whose own synchronization may come after Serai's. This one is not interposed, because asking an entity
     * manager can open a session, and Hibernate cannot join a transaction that late.
     */
    private final class Flush implements Synchronization {
        private final JtaTransaction joined;

        Flush(JtaTransaction joined) {
            this.joined = joined;
        }

        @Override
        public void beforeCompletion() {
            if (joined.holdsPublishes()) {
                flush.run();
            }
        }

        @Override
        public void afterCompletion(int status) {}
    }

    /** Apart, since an application may have JTA without JPA. */
    private static final class JpaFlush implements Runnable {
        private final Set<EntityManager> entityManagers;

        JpaFlush(Registry registry) {
            entityManagers = registry.findByType(EntityManager.class);
        }

        @Override
        public void run() {
            for (EntityManager entities : entityManagers) {
                if (entities.isJoinedToTransaction() && !flushesOnlyOnDemand(entities)) {
                    entities.flush();
                }
            }
        }

        /** Hibernate has this mode beside those of JPA, for sessions that only read. */
        private static boolean flushesOnlyOnDemand(EntityManager entities) {
            return String.valueOf(entities.getProperties().get("org.hibernate.flushMode"))
                    .equals("MANUAL");
        }
    }
}

package dev.serai.camel.database;

import static com.google.common.base.Preconditions.checkState;

import com.google.pubsub.v1.PubsubMessage;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.ResourceHolderSupport;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** One of Spring's transactions. Spring suspends and resumes it with the transaction's other synchronizations. */
final class SpringTransaction extends DatabaseTransaction implements TransactionSynchronization {

    private static final String SPRING_SUPPORT = TransactionSynchronization.class.getPackageName();

    /** Null if {@link SpringTransactions} does not listen to the transaction's manager. */
    private final @Nullable TransactionStatus status;

    private final IdentityHashMap<Object, Map<Destination, Integer>> savepoints = new IdentityHashMap<>(0);

    /** Spring does not call a synchronization for the phase of the commit during which it was registered. */
    private final boolean missesItsCommit;

    private boolean unmarkedBeforeCallbacks;

    SpringTransaction(@Nullable TransactionStatus status) {
        this.status = status;
        missesItsCommit = status == null && isAboutToCommit();
    }

    /** Whether a callback before a commit is running. Without a listener, only the stack shows that. */
    private static boolean isAboutToCommit() {
        return StackWalker.getInstance()
                .walk(frames -> frames.filter(frame -> frame.getClassName().startsWith(SPRING_SUPPORT))
                        .map(StackWalker.StackFrame::getMethodName)
                        .filter(method -> method.equals("commit") || method.startsWith("invokeAfter"))
                        .findFirst()
                        .equals(Optional.of("commit")));
    }

    @Override
    public synchronized void publish(Destination destination, String topic, List<PubsubMessage> messages) {
        checkState(
                !missesItsCommit,
                "This publish comes from a callback of a commit, and could go out only after that commit. Put"
                        + " the transaction manager in Camel's registry before the context starts, or set"
                        + " joinTransaction=false to publish at once.");
        super.publish(destination, topic, messages);
    }

    /** Spring has unbound by now each data source that was only used during the transaction. */
    @Override
    public DataSource enlisted(DataSource dataSource) {
        checkState(
                status != null,
                "The outbox option needs the transaction manager in Camel's registry before the context starts, and a"
                        + " transaction that begins after that.");
        return Jdbc.enlisted(dataSource);
    }

    /** The last step before the commit. The flush lets a broken constraint or a stale version fail before anything is out. */
    void flushAndWrite() {
        if (isRollbackOnly()) {
            // The managers of JPA and JTA roll back in place of the commit. That of JDBC overlooks a mark from a
            // callback.
            checkState(
                    !(unmarkedBeforeCallbacks && holdsPublishes()), "A callback marked the transaction for rollback.");
            return;
        }
        if (status != null && holdsPublishes() && !status.isReadOnly()) {
            status.flush();
        }
        writeBeforeCommit();
    }

    private boolean isRollbackOnly() {
        return status != null
                ? status.isRollbackOnly()
                : TransactionSynchronizationManager.getResourceMap().values().stream()
                        .anyMatch(resource ->
                                resource instanceof ResourceHolderSupport holder && holder.isRollbackOnly());
    }

    /** First, so as to know of the commit before other callbacks publish, unless this has to write just before it. */
    @Override
    public int getOrder() {
        return status != null ? HIGHEST_PRECEDENCE : LOWEST_PRECEDENCE;
    }

    @Override
    public void savepoint(Object savepoint) {
        if (holdsPublishes()) {
            savepoints.put(savepoint, position());
        }
    }

    @Override
    public void savepointRollback(Object savepoint) {
        rollBackTo(savepoints.getOrDefault(savepoint, Map.of()));
    }

    @Override
    public void beforeCommit(boolean readOnly) {
        if (status == null) {
            flushAndWrite();
        } else {
            unmarkedBeforeCallbacks = !isRollbackOnly();
        }
    }

    @Override
    public void afterCommit() {
        if (status != null) {
            end(true);
        }
    }

    @Override
    public void afterCompletion(int outcome) {
        try {
            if (outcome == STATUS_COMMITTED && holdsPublishes()) {
                // These come from an afterCommit callback, which is the caller's own choice.
                writeBeforeCommit();
            }
        } finally {
            end(outcome == STATUS_COMMITTED);
        }
    }

    /** Apart, since an application may have transactions without spring-jdbc. */
    private static final class Jdbc {
        static DataSource enlisted(DataSource dataSource) {
            DataSource target = dataSource instanceof TransactionAwareDataSourceProxy proxy
                    ? proxy.getTargetDataSource()
                    : dataSource;
            if (target == null || !TransactionSynchronizationManager.hasResource(target)) {
                throw notEnlisted();
            }
            return new TransactionAwareDataSourceProxy(target);
        }
    }
}

package dev.serai.camel.database;

import static com.google.common.base.Preconditions.checkState;

import java.util.ArrayList;
import java.util.List;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.ExtendedCamelContext;
import org.apache.camel.RuntimeCamelException;
import org.apache.camel.spi.Registry;
import org.jspecify.annotations.Nullable;

/** Finds the transaction of the calling thread, with the transaction managers that a Camel context's registry has. */
public final class DatabaseTransactions {

    /** One kind of transaction manager. Its class is loaded only if the application has its library. */
    interface Manager {

        @Nullable
        DatabaseTransaction current();

        /** Whether a thread that has no {@link #current} transaction is sure to be in none of this kind. */
        boolean seesThisThread();
    }

    static final boolean HAS_JTA = hasClass("jakarta.transaction.TransactionManager");
    static final boolean HAS_SPRING = hasClass("org.springframework.transaction.TransactionExecutionListener");

    private final CamelContext context;
    private volatile @Nullable List<Manager> managers;

    private DatabaseTransactions(CamelContext context) {
        this.context = context;
    }

    /** The one instance of a context. The first call should come before its start, so that it sees transactions begin. */
    public static synchronized DatabaseTransactions of(CamelContext context) {
        ExtendedCamelContext plugins = context.getCamelContextExtension();
        DatabaseTransactions known = plugins.getContextPlugin(DatabaseTransactions.class);
        if (known != null) {
            return known;
        }
        DatabaseTransactions created = new DatabaseTransactions(context);
        plugins.addContextPlugin(DatabaseTransactions.class, created);
        try {
            context.addStartupListener((started, alreadyStarted) -> created.findManagers());
        } catch (Exception e) {
            throw RuntimeCamelException.wrapRuntimeException(e);
        }
        return created;
    }

    /** Follows the transactions that begin from now on, without waiting for the context's start. */
    public void followNow() {
        var unused = findManagers();
    }

    /** The transaction of the calling thread, if it has one. */
    public @Nullable DatabaseTransaction current() {
        for (Manager manager : managers()) {
            DatabaseTransaction transaction = manager.current();
            if (transaction != null) {
                return transaction;
            }
        }
        return null;
    }

    /** The transaction that an exchange's publish joins: the {@code current} one of its thread, or the one whose thread it
     * has left.
     *
     * @throws IllegalStateException if it has both. Camel gives each parallel part of a transacted route a new
     *     transaction, so that part's changes and the route's could have different outcomes.
     */
    public @Nullable DatabaseTransaction toJoin(Exchange exchange, @Nullable DatabaseTransaction current) {
        DatabaseTransaction left = TransactionMarker.transactionLeftBy(exchange);
        if (left != null) {
            checkState(
                    current == null,
                    "This publish has left the thread of its transaction, and is in a second one, which commits"
                            + " on its own. Take out the step that changes threads, such as parallelProcessing(), or set"
                            + " joinTransaction=false to publish at once.");
            return left;
        }
        if (current == null && exchange.isTransacted() && managers().stream().noneMatch(Manager::seesThisThread)) {
            throw new IllegalStateException("This exchange is transacted, but Serai cannot find its transaction. Put"
                    + " the transaction manager in Camel's registry before the context starts, or set"
                    + " joinTransaction=false to publish at once.");
        }
        return current;
    }

    /** Whether the application has a library that Serai uses only if it is there. */
    static boolean hasClass(String name) {
        try {
            Class.forName(name, false, DatabaseTransactions.class.getClassLoader());
            return true;
        } catch (ClassNotFoundException absent) {
            return false;
        }
    }

    private List<Manager> managers() {
        List<Manager> found = managers;
        return found != null ? found : findManagers();
    }

    /** JTA comes first: where Spring runs on it, JTA knows when the transaction really commits. */
    private List<Manager> findManagers() {
        Registry registry = context.getRegistry();
        List<Manager> found = new ArrayList<>();
        if (HAS_JTA) {
            found.addAll(JtaTransactions.find(registry));
        }
        if (HAS_SPRING) {
            found.add(SpringTransactions.listenTo(registry));
        }
        managers = found;
        return found;
    }
}

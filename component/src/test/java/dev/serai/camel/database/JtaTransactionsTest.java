package dev.serai.camel.database;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.arjuna.ats.internal.jta.transaction.arjunacore.TransactionSynchronizationRegistryImple;
import dev.serai.camel.testing.TransactionTestSupport;
import jakarta.transaction.RollbackException;
import jakarta.transaction.Status;
import jakarta.transaction.Synchronization;
import jakarta.transaction.Transaction;
import jakarta.transaction.TransactionManager;
import jakarta.transaction.TransactionSynchronizationRegistry;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.transaction.jta.JtaTransactionManager;

class JtaTransactionsTest extends TransactionTestSupport {

    private final TransactionManager jta = narayana();
    private final TransactionSynchronizationRegistry interposed = new TransactionSynchronizationRegistryImple();

    @BeforeEach
    void registerManager() {
        camel.getRegistry().bind("jta", jta);
        camel.getRegistry().bind("synchronizations", interposed);
        use(new JtaTransactionManager(jta));
        camel.start();
    }

    @AfterEach
    void leaveTheThreadClean() throws Exception {
        jta.setTransactionTimeout(0);
        jta.suspend();
    }

    @Test
    void aTimeoutDropsWhatWasHeldAndFailsLaterPublishes() throws Exception {
        place("starts the producer");
        jta.setTransactionTimeout(1);
        jta.begin();
        place("a");

        eventually(() -> jta.getStatus() == Status.STATUS_ROLLEDBACK);

        assertThat(refusal(() -> place("b"))).contains("has already ended");
        assertThatThrownBy(jta::commit).isInstanceOf(RollbackException.class);
        assertThat(placed()).containsExactly("starts the producer");
    }

    @Test
    void aSuspendedTransactionKeepsItsPublishes() throws Exception {
        jta.begin();
        place("held");
        Transaction suspended = jta.suspend();
        place("at once");
        jta.resume(suspended);
        jta.commit();

        assertThat(placed()).containsExactly("at once", "held");
    }

    @Test
    void springDoesNotPublishAtTheEndOfItsPartOfALargerTransaction() throws Exception {
        jta.begin();
        inTransaction(status -> place("a"));
        jta.rollback();

        assertThat(placed()).isEmpty();
    }

    @Test
    void aSynchronizationThatWasRegisteredAfterThePublishCanStillStopIt() throws Exception {
        jta.begin();
        place("a");
        interposed.registerInterposedSynchronization(new Callbacks(interposed::setRollbackOnly, () -> {}));

        assertThatThrownBy(jta::commit).isInstanceOf(RollbackException.class);
        assertThat(placed()).isEmpty();
    }

    @Test
    void synchronizationsCanPublishBeforeAndAfterTheCommit() throws Exception {
        jta.begin();
        interposed.registerInterposedSynchronization(new Callbacks(() -> place("before"), () -> place("after")));
        jta.commit();

        assertThat(placed()).containsExactly("before", "after");
    }

    private record Callbacks(Runnable before, Runnable after) implements Synchronization {
        @Override
        public void beforeCompletion() {
            before.run();
        }

        @Override
        public void afterCompletion(int status) {
            after.run();
        }
    }
}

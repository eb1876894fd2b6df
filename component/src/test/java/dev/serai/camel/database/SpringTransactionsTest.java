package dev.serai.camel.database;

import static dev.serai.broker.BrokerException.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_NESTED;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_REQUIRES_NEW;

import dev.serai.camel.testing.DatabaseTestSupport;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import javax.sql.DataSource;
import org.apache.camel.spring.spi.SpringTransactionPolicy;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.dao.DataIntegrityViolationException;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.UnexpectedRollbackException;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

class SpringTransactionsTest extends DatabaseTestSupport {

    @Entity
    @Table(name = "orders")
    static class Purchase {
        @Id
        String id = "a";
    }

    private DataSource pool;
    private JdbcTransactionManager jdbc;

    @BeforeEach
    void createManager() {
        pool = newPool();
        jdbc = new JdbcTransactionManager(pool);
        manager = jdbc;
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aPublishThatFailsUndoesTheInsert(boolean managerIsKnown) {
        startWithManager(managerIsKnown);

        assertThatThrownBy(() -> inTransaction(status -> {
                    insertOrder(pool, "a");
                    place("a");
                    await(broker.deleteTopic(topic("placed")));
                }))
                .hasMessageContaining("could not be published");

        assertThat(orders()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aRollbackToASavepointDropsWhatCameAfterIt(boolean managerIsKnown) {
        startWithManager(managerIsKnown);

        inTransaction(outer -> {
            placeAndRollBack("before any other");
            place("a");
            inTransaction(PROPAGATION_NESTED, kept -> {
                place("b");
                placeAndRollBack("in a nested one");
            });
            Object savepoint = outer.createSavepoint();
            place("by hand");
            outer.rollbackToSavepoint(savepoint);
            place("c");
            assertThat(placed()).isEmpty();
        });

        assertThat(placed()).containsExactly("a", "b", "c");
    }

    @ParameterizedTest
    @ValueSource(strings = {PLACED, PLACED + "?outbox=#dataSource"})
    void aJpaFlushThatFailsPublishesNothing(String uri) throws Exception {
        EntityManagerFactory factory = newEntityManagerFactory();
        EntityManager entities = SharedEntityManagerCreator.createSharedEntityManager(factory);
        use(new JpaTransactionManager(factory));
        camel.getRegistry().bind("dataSource", pool);
        start(routes -> routes.from("direct:order").to(uri));
        Runnable order = () -> inTransaction(status -> {
            template().sendBody("direct:order", "a");
            entities.persist(new Purchase());
        });

        order.run();
        assertThatThrownBy(order::run).isInstanceOf(DataIntegrityViolationException.class);

        eventually(() -> outboxRows() == 0);
        assertThat(placed()).containsExactly("a");
    }

    /** JPA's manager runs the callbacks of a commit even then. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aJpaTransactionThatIsMarkedForRollbackPublishesNothing(boolean managerIsKnown) {
        manager = new JpaTransactionManager(newEntityManagerFactory());
        startWithManager(managerIsKnown);

        assertThatThrownBy(() -> inTransaction(outer -> {
                    place("a");
                    inTransaction(inner -> inner.setRollbackOnly());
                }))
                .isInstanceOf(UnexpectedRollbackException.class);

        assertThat(placed()).isEmpty();
    }

    @Test
    void aMarkForRollbackFromACallbackUndoesBoth() {
        startWithManager(true);

        assertThatThrownBy(() -> inTransaction(outer -> {
                    insertOrder(pool, "a");
                    place("a");
                    TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                        @Override
                        public void beforeCommit(boolean readOnly) {
                            inTransaction(inner -> inner.setRollbackOnly());
                        }
                    });
                }))
                .hasMessageContaining("marked the transaction for rollback");

        assertThat(orders()).isEmpty();
        assertThat(placed()).isEmpty();
    }

    /** Spring's manager for JMS has none by default. */
    @Test
    void aTransactionWithoutSynchronizationHoldsItsPublishes() {
        jdbc.setTransactionSynchronization(AbstractPlatformTransactionManager.SYNCHRONIZATION_NEVER);
        startWithManager(true);

        inTransaction(status -> {
            place("a");
            status.setRollbackOnly();
        });
        inTransaction(status -> place("b"));
        place("c");

        assertThat(placed()).containsExactly("b", "c");
    }

    @Test
    void aTransactedRouteWhoseTransactionCannotBeFoundIsRefused() throws Exception {
        jdbc.setTransactionSynchronization(AbstractPlatformTransactionManager.SYNCHRONIZATION_NEVER);

        start(routes -> routes.from("direct:order")
                .policy(new SpringTransactionPolicy(jdbc))
                .to(PLACED));

        assertThat(refusal(() -> template().sendBody("direct:order", "a"))).contains("cannot find its transaction");
    }

    @Test
    void aFirstPublishFromACallbackOfAnUnknownManagerIsRefusedBeforeTheCommit() {
        startWithManager(false);

        assertThat(refusal(() -> inTransaction(status -> {
                    insertOrder(pool, "a");
                    TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                        @Override
                        public void beforeCommit(boolean readOnly) {
                            place("a");
                        }
                    });
                })))
                .contains("could go out only after that commit");

        assertThat(orders()).isEmpty();
        assertThat(placed()).isEmpty();
    }

    @Test
    void callbacksOfAnUnknownManagerCanPublishAfterTheCommit() {
        startWithManager(false);

        inTransaction(
                status -> TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                    @Override
                    public void afterCommit() {
                        place("after");
                    }

                    @Override
                    public void afterCompletion(int outcome) {
                        inTransaction(PROPAGATION_REQUIRES_NEW, next -> place("in the next"));
                    }
                }));

        assertThat(placed()).containsExactlyInAnyOrder("after", "in the next");
    }

    private EntityManagerFactory newEntityManagerFactory() {
        LocalContainerEntityManagerFactoryBean factory = new LocalContainerEntityManagerFactoryBean();
        factory.setDataSource(pool);
        factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
        factory.setManagedTypes(PersistenceManagedTypes.of(Purchase.class.getName()));
        factory.afterPropertiesSet();
        resources.push(factory::destroy);
        return factory.getObject();
    }

    private void startWithManager(boolean known) {
        if (known) {
            camel.getRegistry().bind("transactionManager", manager);
        }
        camel.start();
    }

    private void placeAndRollBack(String text) {
        inTransaction(PROPAGATION_NESTED, nested -> {
            place(text);
            nested.setRollbackOnly();
        });
    }
}

package dev.serai.camel.outbox;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import com.arjuna.ats.internal.jta.transaction.arjunacore.TransactionSynchronizationRegistryImple;
import com.google.pubsub.v1.PubsubMessage;
import com.zaxxer.hikari.HikariDataSource;
import dev.serai.camel.PubsubConstants;
import dev.serai.camel.testing.BackendTest;
import io.agroal.api.AgroalDataSource;
import io.agroal.api.configuration.supplier.AgroalDataSourceConfigurationSupplier;
import io.agroal.narayana.NarayanaTransactionIntegration;
import jakarta.transaction.TransactionSynchronizationRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.jta.JtaTransactionManager;

/** How rows get into the table, with Spring's transaction manager and with those of Quarkus. */
@ParameterizedClass
@EnumSource
class OutboxTest extends OutboxTestSupport {

    enum Stack {
        SPRING_AND_HIKARI,
        NARAYANA_AND_AGROAL
    }

    private final Stack stack;

    OutboxTest(Stack stack) {
        this.stack = stack;
    }

    @Override
    void connect() throws Exception {
        if (stack == Stack.SPRING_AND_HIKARI) {
            super.connect();
            return;
        }
        TransactionSynchronizationRegistry synchronizations = new TransactionSynchronizationRegistryImple();
        AgroalDataSource pool = AgroalDataSource.from(
                new AgroalDataSourceConfigurationSupplier().connectionPoolConfiguration(settings -> settings.maxSize(10)
                        .transactionIntegration(new NarayanaTransactionIntegration(narayana(), synchronizations))
                        .connectionFactoryConfiguration(connections -> connections.jdbcUrl(url))));
        resources.push(pool);
        dataSource = pool;
        camel.getRegistry().bind("dataSource", pool);
        camel.getRegistry().bind("jta", narayana());
        camel.getRegistry().bind("synchronizations", synchronizations);
        use(new JtaTransactionManager(narayana()));
    }

    @BackendTest
    void aMessageIsPublishedOnlyIfItsTransactionCommits() throws Exception {
        // This one is checked only by the commit itself, after the row has been written.
        outside.execute("CREATE TABLE names (name text UNIQUE DEFERRABLE INITIALLY DEFERRED)");
        startApplication();

        order("a");
        assertThat(refusal(() -> order("a"))).contains("duplicate key");
        assertThatThrownBy(() -> inTransaction(status -> {
                    order("b");
                    new JdbcTemplate(dataSource).update("INSERT INTO names VALUES ('twice'), ('twice')");
                }))
                .hasStackTraceContaining("names_name_key");
        order("c");

        assertThat(relayed()).containsExactly("a", "c");
        assertThat(orders()).containsExactly("a", "c");
    }

    @Test
    void aMessageKeepsItsPartsAndItsDelay() throws Exception {
        startApplication();
        Map<String, Object> headers = Map.of(
                "text",
                "a\0ü",
                PubsubConstants.ORDERING_KEY,
                "key",
                PubsubConstants.DELIVER_AT,
                START.plusSeconds(600));

        template().sendBodyAndHeaders("direct:order", "a", headers);

        assertThat(relayed()).isEmpty();
        clock.advance(Duration.ofMinutes(10));
        PubsubMessage message = takeOne("audit");
        assertThat(message.getData().toStringUtf8()).isEqualTo("a");
        assertThat(message.getOrderingKey()).isEqualTo("key");
        assertThat(message.getAttributesMap()).isEqualTo(Map.of("text", "a\0ü"));
    }

    @Test
    void messagesFollowTheOrderInWhichTheirTransactionsLockedARow() throws Exception {
        startApplication();
        insertOrder(outside.getDataSource(), "shared");
        outside.execute("CREATE TABLE changes (version int, text text)");
        JdbcTemplate jdbc = new JdbcTemplate(dataSource);
        var sender = template();
        List<Callable<Object>> changes = IntStream.range(0, 200)
                .mapToObj(number -> Executors.callable(() -> inTransaction(status -> {
                    // The publish comes before the lock.
                    sender.sendBody(OUTBOX, "change " + number);
                    int version = jdbc.queryForObject(
                            "UPDATE orders SET version = version + 1 RETURNING version", Integer.class);
                    jdbc.update("INSERT INTO changes VALUES (?, ?)", version, "change " + number);
                })))
                .toList();
        ExecutorService threads = Executors.newFixedThreadPool(4);
        resources.push(threads::shutdownNow);

        for (Future<Object> change : threads.invokeAll(changes)) {
            change.get();
        }

        assertThat(relayed())
                .hasSize(200)
                .isEqualTo(outside.queryForList("SELECT text FROM changes ORDER BY version", String.class));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aDataSourceThatIsNotPartOfTheTransactionIsRefused(boolean autoCommit) throws Exception {
        HikariDataSource other = newPool();
        other.setAutoCommit(autoCommit);
        camel.getRegistry().bind("other", other);
        startApplication();
        start(routes -> routes.from("direct:other").to(PLACED + "?outbox=#other"));

        assertThatThrownBy(() -> inTransaction(status -> {
                    insertOrder(dataSource, "a");
                    // Spring binds a data source to the thread once it has been used there.
                    new JdbcTemplate(other).execute("SELECT 1");
                    template().sendBody("direct:other", "a");
                }))
                .hasStackTraceContaining("is not part of this transaction");

        assertThat(orders()).isEmpty();
        assertThat(relayed()).isEmpty();
    }

    @Test
    void aPublishWithoutATransactionIsRefused() throws Exception {
        startApplication();

        assertThat(refusal(() -> template().sendBody(OUTBOX, "a"))).contains("needs a transaction");
    }

    @BackendTest
    void aMessageThatTheBrokerWouldRefuseGetsNoRow() throws Exception {
        connect();
        start(routes -> routes.from("direct:order").transacted().toD("pubsub:${header.to}?outbox=#dataSource"));

        assertThatThrownBy(() -> template().sendBodyAndHeader("direct:order", "a", "to", "missing"))
                .hasStackTraceContaining("missing");
        assertThatThrownBy(() -> template().sendBodyAndHeader("direct:order", new byte[10_000_001], "to", "placed"))
                .hasStackTraceContaining("the limit is 10000000");

        assertThatThrownBy(() -> template()
                        .sendBodyAndHeaders(
                                "direct:order",
                                "a",
                                Map.of("to", "placed", PubsubConstants.DELIVER_AT, START.plus(Duration.ofDays(400)))))
                .hasStackTraceContaining("serai.deliverAt");

        assertThat(outboxRows()).isZero();
    }

    @Test
    void aMessageAtTheLimitsGetsThrough() throws Exception {
        startApplication();
        PubsubMessage.Builder largest = message("x".repeat(10_000_000));
        IntStream.range(0, 100).forEach(number -> largest.putAttributes("key" + number, "value"));

        inTransaction(status -> template().sendBody(OUTBOX, largest.build()));

        PubsubMessage received = takeOne("audit");
        assertThat(received.getData().size()).isEqualTo(10_000_000);
        assertThat(received.getAttributesMap()).isEqualTo(largest.getAttributesMap());
    }

    @Test
    void aFailedInsertStopsTheTransactionsOtherPublishes() throws Exception {
        startApplication();
        outside.execute("ALTER TABLE serai_outbox ADD CONSTRAINT refuses_all CHECK (false)");

        assertThatThrownBy(() -> inTransaction(status -> {
                    place("direct");
                    order("a");
                }))
                .hasStackTraceContaining("refuses_all");

        assertThat(placed()).isEmpty();
    }

    @Test
    void underSpringBootATransactionMayBeginBeforeCamelStarts() throws Exception {
        connect();
        try (var spring = new AnnotationConfigApplicationContext()) {
            spring.getBeanFactory().registerSingleton("camel", camel);
            spring.register(Class.forName("dev.serai.camel.spring.PubsubAutoConfiguration"));
            spring.refresh();

            inTransaction(status -> {
                assertDoesNotThrow(
                        () -> start(routes -> routes.from("direct:order").to(OUTBOX)));
                order("a");
            });
        }

        assertThat(relayed()).containsExactly("a");
    }
}

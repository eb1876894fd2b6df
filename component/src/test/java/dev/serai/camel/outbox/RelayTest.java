package dev.serai.camel.outbox;

import static dev.serai.broker.BrokerException.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.broker.Broker;
import dev.serai.broker.BrokerOptions;
import dev.serai.broker.Brokers;
import dev.serai.broker.Capability;
import dev.serai.camel.PubsubComponent;
import dev.serai.camel.testing.Backend;
import dev.serai.camel.testing.BackendTest;
import dev.serai.interop.postgres.LocalPostgres;
import dev.serai.server.grpc.GrpcServer;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.camel.CamelContext;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.health.HealthCheck;
import org.apache.camel.health.HealthCheckRegistry;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

class RelayTest extends OutboxTestSupport {

    private final MeterRegistry meters = new SimpleMeterRegistry();

    @ParameterizedTest
    @ValueSource(strings = {"to", "toD", "computedOption", "lazy"})
    void rowsThatWereLeftGoOutAtTheStart(String send) throws Exception {
        String brokerId = startAndGetBrokerId();
        restart();
        addRows(outside, brokerId, "placed", numbers(2500));
        connect();

        start(routes -> {
            switch (send) {
                case "to" -> routes.from("direct:order").to(OUTBOX);
                case "toD" -> routes.from("direct:order").toD("pubsub:${header.to}?outbox=#dataSource");
                case "computedOption" -> routes.from("direct:order").toD(OUTBOX + "&delay=${header.delay}");
                default -> routes.from("direct:order").to(OUTBOX + "&lazyStartProducer=true");
            }
        });

        assertThat(relayed()).containsExactly(numbers(2500));
    }

    @Test
    void aProducerFollowsItsComponentToAnotherBroker() throws Exception {
        startApplication();
        PubsubComponent component = camel.getComponent("pubsub", PubsubComponent.class);
        component.stop();
        broker.close();
        broker = Brokers.open("memory:", clock);
        subscribe("audit", "placed");
        component.setBrokerInstance(broker);
        component.start();

        order("a");

        assertThat(relayed()).containsExactly("a");
    }

    @Test
    void anOutboxThatOnlyATemplateNamesIsRefused() throws Exception {
        connect();
        camel.start();

        assertThat(refusal(() -> inTransaction(status -> template().sendBody(OUTBOX, "a"))))
                .contains("No route names this outbox");

        start(routes -> routes.routeTemplate("order")
                .templateParameter("from")
                .from("{{from}}")
                .to(OUTBOX));
        camel.addRouteFromTemplate("order", "order", Map.of("from", "direct:order"));
        inTransaction(status -> template().sendBody(OUTBOX, "b"));
        assertThat(relayed()).containsExactly("b");
    }

    @Test
    void aMissingTableStopsTheStart() {
        outside.execute("DROP TABLE serai_outbox");

        assertThat(refusal(this::startApplication))
                .contains("needs the table serai_outbox", "dev/serai/camel/outbox/postgresql.sql");
    }

    @Test
    void optionsThatContradictEachOtherStopTheStart() throws Exception {
        connect();

        assertThat(refusal(() -> start(routes -> routes.from("direct:order").to(OUTBOX + "&joinTransaction=false"))))
                .contains("outbox", "joinTransaction=false");
    }

    @Test
    void aRowThatCommitsAfterOneWithAHigherIdIsNotSkipped() throws Exception {
        String brokerId = startAndGetBrokerId();
        try (Connection slow = DriverManager.getConnection(url)) {
            slow.setAutoCommit(false);
            addRows(new JdbcTemplate(new SingleConnectionDataSource(slow, true)), brokerId, "placed", "slow");
            order("quick");
            assertThat(relayed()).containsExactly("quick");
            slow.commit();
        }

        assertThat(relayed()).containsExactly("slow");
    }

    @BackendTest
    void aBatchThatWasPublishedButNotDeletedRepeatsOnlyWithoutDeduplication() throws Exception {
        startApplication();
        outside.execute("""
                CREATE SEQUENCE deletes;
                CREATE FUNCTION die_once() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                    IF nextval('deletes') = 1 THEN PERFORM pg_terminate_backend(pg_backend_pid()); END IF;
                    RETURN OLD;
                END $$;
                CREATE TRIGGER die_once BEFORE DELETE ON serai_outbox FOR EACH ROW EXECUTE FUNCTION die_once()""");

        inTransaction(status -> List.of("a", "b").forEach(this::order));

        assertThat(relayed())
                .isEqualTo(
                        broker.supports(Capability.DEDUPLICATION_IDS)
                                ? List.of("a", "b")
                                : List.of("a", "b", "a", "b"));
    }

    @Test
    void aNewTableDoesNotReuseDeduplicationIds() throws Exception {
        startApplication();
        order("a");
        assertThat(relayed()).containsExactly("a");

        outside.execute("DROP TABLE serai_outbox");
        createOutboxTable();
        order("b");

        assertThat(relayed()).containsExactly("b");
    }

    /** Kafka has no deduplication that would hide a row which two relays published. */
    @BackendTest({Backend.MEMORY, Backend.KAFKA})
    void twoInstancesPublishEachRowOnceAndInOrder() throws Exception {
        startApplication();
        CamelContext first = camel;
        ProducerTemplate toFirst = template();
        try {
            newContext();
            startApplication();

            for (int number = 0; number < 300; number++) {
                (number % 2 == 0 ? toFirst : template()).sendBody("direct:order", String.valueOf(number));
            }

            assertThat(relayed()).containsExactly(numbers(300));
        } finally {
            first.stop();
        }
    }

    @Test
    void anInstanceLeavesTheRowsOfAnotherEmbeddedBrokerAndReportsThemOnceTheyAreOld() throws Exception {
        String otherId = startAndGetBrokerId();
        camel.stop();
        broker.close();
        addRows(outside, otherId, "placed", "theirs");
        broker = Brokers.open("memory:", clock);
        subscribe("audit", "placed");
        newContext();
        camel.getRegistry().bind("meters", meters);
        startApplication();

        order("ours");
        eventually(() -> outboxRows() == 1);
        assertThat(placed()).containsExactly("ours");

        outside.update("UPDATE serai_outbox SET created_at = created_at - interval '6 minutes'");
        eventually(() -> problem().contains("for another broker"));
        eventually(() -> oldestRowSeconds() >= 360);
        outside.update(problem().substring(problem().indexOf("UPDATE")));
        assertThat(relayed()).containsExactly("theirs");
    }

    @Test
    void aRowThatCannotBePublishedHoldsBackOnlyTheLaterRowsOfItsTopic() throws Exception {
        camel.getRegistry().bind("meters", meters);
        String brokerId = startAndGetBrokerId();
        subscribe("other", "others");
        // A message without data and attributes is invalid.
        inTransaction(status -> addRows(new JdbcTemplate(dataSource), brokerId, "placed", "a", "b", "", "c"));

        eventually(() -> problem().contains("cannot be published"));
        long id = outside.queryForObject("SELECT min(id) FROM serai_outbox", Long.class);
        assertThat(problem()).contains("Row " + id + " ", topic("placed"));
        assertThat(health(HealthCheck.Kind.ALL).getState()).isEqualTo(HealthCheck.State.DOWN);
        assertThat(health(HealthCheck.Kind.READINESS).getState()).isEqualTo(HealthCheck.State.UP);
        assertThat(placed()).containsExactly("a", "b");
        inTransaction(status -> template().sendBody("pubsub:others?outbox=#dataSource", "other"));
        assertThat(takeOne("other").getData().toStringUtf8()).isEqualTo("other");
        outside.update("UPDATE serai_outbox SET created_at = created_at - interval '1 hour'");
        eventually(() -> oldestRowSeconds() >= 3600);

        outside.update("DELETE FROM serai_outbox WHERE id = ?", id);
        assertThat(relayed()).containsExactly("c");
        eventually(() -> health(HealthCheck.Kind.ALL).getState() == HealthCheck.State.UP);
    }

    @Test
    void aRelayIsAtWorkUntilWhatWasCommittedIsPublished() throws Exception {
        String brokerId = startAndGetBrokerId();
        RunningRelays relays = RunningRelays.of(camel);
        addRows(outside, brokerId, "placed", "");
        eventually(() -> problem().contains("cannot be published"));
        assertThat(relays.describeWork()).isEmpty();

        order("a");
        assertThat(relays.describeWork()).singleElement().asString().contains("cannot be published");

        outside.update("DELETE FROM serai_outbox WHERE message = ''");
        eventually(() -> relays.describeWork().findAny().isEmpty());
        assertThat(placed()).containsExactly("a");
    }

    @Test
    void rowsWaitWhileTheBrokerIsDown(@TempDir Path data) throws Exception {
        Broker served = broker;
        resources.push(served);
        GrpcServer server = GrpcServer.start(served, "127.0.0.1", 0);
        int port = server.port();
        broker = Brokers.open("grpc://127.0.0.1:" + port, BrokerOptions.DEFAULTS.withDataDirectory(data));
        newContext();
        startApplication();
        server.close();

        order("a");
        order("b");
        assertThat(outboxRows()).isEqualTo(2);
        resources.push(GrpcServer.start(served, "127.0.0.1", port));

        assertThat(relayed()).containsExactly("a", "b");
    }

    @Test
    void theRelayOutlastsOutagesOfTheDatabaseEvenAtTheStart() throws Exception {
        LocalPostgres server = startPostgres();
        resources.push(server);
        useNewDatabase(server);
        String brokerId = startAndGetBrokerId();
        server.crash();
        eventually(() -> problem().contains("cannot be read"));
        server.restart();
        addRows(outside, brokerId, "placed", "a");
        assertThat(relayed()).containsExactly("a");

        restart();
        addRows(outside, brokerId, "placed", "b");
        server.crash();
        startApplication();
        server.restart();

        assertThat(relayed()).containsExactly("b");
    }

    /** Starts the application, and returns the id that it has given its broker. */
    private String startAndGetBrokerId() throws Exception {
        startApplication();
        return await(broker.state().get(Outboxes.BROKER_ID_KEY)).orElseThrow().toStringUtf8();
    }

    private void restart() {
        camel.stop();
        newContext();
    }

    private static void addRows(JdbcTemplate jdbc, String brokerId, String topic, String... texts) {
        jdbc.batchUpdate(
                "INSERT INTO serai_outbox (broker, topic, message) VALUES (?, ?, ?)",
                Arrays.stream(texts)
                        .map(text -> new Object[] {
                            brokerId, topic(topic), message(text).build().toByteArray()
                        })
                        .toList());
    }

    private HealthCheck.Result health(HealthCheck.Kind kind) {
        return HealthCheckRegistry.get(camel)
                .getCheck("pubsub-outbox:dataSource")
                .orElseThrow()
                .call(Map.of(HealthCheck.CHECK_KIND, kind));
    }

    private double oldestRowSeconds() {
        return meters.find("serai.outbox.oldest_message_age").gauges().stream()
                .mapToDouble(Gauge::value)
                .sum();
    }

    private String problem() {
        return String.valueOf(health(HealthCheck.Kind.READINESS).getDetails().get("outbox.problem"));
    }
}

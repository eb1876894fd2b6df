package dev.serai.examples.orders;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.boot.test.context.SpringBootTest.WebEnvironment.RANDOM_PORT;

import dev.serai.interop.postgres.LocalPostgres;
import dev.serai.testkit.Chaos;
import dev.serai.testkit.PubsubTest;
import dev.serai.testkit.TestPubsub;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.web.client.TestRestTemplate;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;

/** The whole service, through HTTP and on a real PostgreSQL. Minutes pass only on the broker's clock. */
@Tag("interop")
@SpringBootTest(webEnvironment = RANDOM_PORT)
@PubsubTest
class OrderServiceTest {

    private static final FakePayments payments = new FakePayments(0);
    private static LocalPostgres postgres;

    @TempDir
    static Path deadLetters;

    @Autowired
    TestRestTemplate http;

    @DynamicPropertySource
    static void startPeers(DynamicPropertyRegistry properties) throws IOException, SQLException {
        payments.start();
        postgres = LocalPostgres.start();
        String database = postgres.newDatabase();
        properties.add("spring.datasource.url", () -> database);
        properties.add("shop.payments-url", payments::url);
        properties.add("shop.dead-letters", deadLetters::toString);
    }

    @AfterAll
    static void stopPeers() throws IOException {
        payments.stop();
        postgres.close();
    }

    @BeforeEach
    void forgetOrders(@Autowired JdbcClient database) {
        database.sql("DELETE FROM orders").update();
        payments.requests.clear();
        payments.charges.clear();
    }

    @Test
    @Chaos
    void chargesOnceThoughRequestsAndMessagesRepeat(TestPubsub pubsub) {
        assertThat(place("A-1", "tea", "good")).isEqualTo(HttpStatus.CREATED);
        assertThat(place("A-1", "tea", "good")).isEqualTo(HttpStatus.CONFLICT);

        pubsub.assertThatSubscription("billing").hasAcked("A-1");
        assertThat(payments.requests).containsExactly("A-1");
        assertThat(order("A-1")).isEqualTo(new Order("A-1", "tea", "good", 450, true));
    }

    @Test
    void aRollbackPublishesNothing(TestPubsub pubsub) {
        // The teapot is sold out, which the transaction finds only after its publishes.
        assertThat(place("A-1", "teapot", "good")).isEqualTo(HttpStatus.UNPROCESSABLE_ENTITY);
        place("A-2", "tea", "good");

        pubsub.assertThatTopic("orders").hasReceived("A-2");
        pubsub.assertThatSubscription("reminding").hasScheduled("A-2");
        assertThat(http.getForEntity("/orders/A-1", String.class).getStatusCode())
                .isEqualTo(HttpStatus.NOT_FOUND);
    }

    @Test
    void aCrashAfterTheChargeChargesNobodyTwice(TestPubsub pubsub) {
        pubsub.crashAfter("charge");
        place("A-1", "tea", "good");

        pubsub.assertThatSubscription("billing").hasAcked("A-1");
        assertThat(payments.requests).containsExactly("A-1", "A-1");
        assertThat(payments.charges).containsExactly("A-1");
        assertThat(order("A-1").paid()).isTrue();
    }

    @Test
    void aTenMinuteOutageMakesNoDeadLetter(TestPubsub pubsub) throws IOException {
        payments.stop();
        try {
            place("A-1", "tea", "good");
            place("A-2", "tea", "good");
            pubsub.advance(ofMinutes(10));
        } finally {
            payments.start();
        }
        pubsub.assertThatSubscription("billing").hasPending("A-1", "A-2").hasNoDeadLetters();

        pubsub.advance(ofSeconds(10));

        pubsub.assertThatSubscription("billing").hasAcked("A-1", "A-2");
        assertThat(payments.charges).containsExactlyInAnyOrder("A-1", "A-2");
    }

    @Test
    void waitsAsLongAsRetryAfterSays(TestPubsub pubsub) {
        place("A-1", "tea", "busy");

        pubsub.advance(ofSeconds(5).minusMillis(1));
        assertThat(payments.requests).containsExactly("A-1");
        assertThat(payments.charges).isEmpty();

        pubsub.advance(ofMillis(1));
        assertThat(payments.charges).containsExactly("A-1");
    }

    @Test
    void aDeclinedCardIsADeadLetterAtOnce(TestPubsub pubsub) {
        place("A-1", "tea", "stolen");

        pubsub.assertThatSubscription("billing").hasDeadLettered("A-1");
        assertThat(payments.requests).containsExactly("A-1");
        assertThat(deadLetters).isDirectoryContaining("glob:**.reason.json");
    }

    @Test
    void remindsOfAnUnpaidOrderOnceAfterThirtyMinutes(TestPubsub pubsub) {
        place("A-1", "tea", "good");
        place("A-2", "tea", "stolen");

        pubsub.advance(ofMinutes(30).minusMillis(1));
        pubsub.assertThatTopic("mails").hasReceivedNothing();

        pubsub.crashAfter("remind").advance(ofMillis(1));
        pubsub.assertThatTopic("mails").hasReceived("Please pay for order A-2");
    }

    private HttpStatusCode place(String id, String product, String card) {
        return http.postForEntity("/orders/{id}?product={product}&card={card}", null, String.class, id, product, card)
                .getStatusCode();
    }

    private Order order(String id) {
        return http.getForObject("/orders/{id}", Order.class, id);
    }
}

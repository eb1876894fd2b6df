package dev.serai.interop.quarkus;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.quarkus.narayana.jta.QuarkusTransaction;
import io.quarkus.test.common.QuarkusTestResource;
import io.quarkus.test.junit.QuarkusTest;
import jakarta.inject.Inject;
import org.apache.camel.ProducerTemplate;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("interop")
@QuarkusTest
@QuarkusTestResource(Database.class)
class QuarkusTransactionsTest {

    @Inject
    Shop shop;

    @Inject
    Routes routes;

    @Inject
    ProducerTemplate camel;

    @ParameterizedTest
    @ValueSource(strings = {"pubsub:placed", "direct:outbox"})
    void aRollbackOrAFailedFlushPublishesNothing(String uri) throws Exception {
        shop.order(uri, uri + " first", null);
        assertThatThrownBy(() -> shop.order(uri, uri + " first", null)).hasStackTraceContaining("purchase_pkey");
        QuarkusTransaction.begin();
        shop.order(uri, uri + " rolled back", null);
        QuarkusTransaction.rollback();
        shop.order(uri, uri + " last", null);

        assertReceived(uri + " first", uri + " last");
    }

    @Test
    void withTheOutboxAFailedCommitPublishesNothing() throws Exception {
        shop.order("direct:outbox", "a", "receipt 1");
        assertThatThrownBy(() -> shop.order("direct:outbox", "b", "receipt 1"))
                .hasStackTraceContaining("purchase_receipt_key");
        shop.order("direct:outbox", "c", "receipt 2");

        assertReceived("a", "c");
    }

    @Test
    void aTransactedRoutePublishesOnlyIfItSucceeds() throws Exception {
        assertThatThrownBy(() -> camel.sendBody("direct:transacted", "refused")).hasRootCauseMessage("out of stock");
        camel.sendBody("direct:transacted", "accepted");

        assertReceived("accepted", "accepted");
    }

    private void assertReceived(String... texts) throws InterruptedException {
        for (String text : texts) {
            assertThat(routes.received.poll(30, SECONDS)).isEqualTo(text);
        }
    }
}

package dev.serai.camel.outbox;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerOptions;
import dev.serai.broker.Delivery;
import dev.serai.camel.PubsubConstants;
import dev.serai.interop.google.FakeGoogle;
import dev.serai.remote.RemoteBrokerProvider;
import io.grpc.Status;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Google knows no deduplication id, and takes one ordering key and 10 MB in a request. */
class GoogleOutboxTest extends OutboxTestSupport {

    @TempDir
    static Path folder;

    private final FakeGoogle google = new FakeGoogle(clock);

    @Override
    protected Broker openBroker() {
        resources.push(google);
        return google.open(
                new RemoteBrokerProvider.Google()::open,
                BrokerOptions.DEFAULTS
                        .withClock(clock)
                        .withDataDirectory(folder)
                        .withDeclare(true));
    }

    @Test
    void aBatchOfSeveralKeysAndOver10MbArrivesWithNoAttributeOfTheRelay() throws Exception {
        startApplication();
        List<PubsubMessage> messages = List.of(
                message("a".repeat(900_000)).setOrderingKey("one").build(),
                message("b").setOrderingKey("two").build(),
                message("c".repeat(9_900_000)).setOrderingKey("one").build());

        inTransaction(status -> template().sendBody(OUTBOX, messages));

        assertThat(take("audit", 3))
                .extracting(Delivery::message)
                .allSatisfy(message -> assertThat(message.getAttributesMap()).isEmpty())
                .extracting(message -> message.getData().size())
                .containsExactlyInAnyOrder(900_000, 1, 9_900_000);
        eventually(() -> outboxRows() == 0);
    }

    @Test
    void aKeyKeepsItsOrderThroughARefusal() throws Exception {
        startApplication();
        google.faults().failNext("Publish", Status.PERMISSION_DENIED);

        for (String text : List.of("a", "b")) {
            template().sendBodyAndHeader("direct:order", text, PubsubConstants.ORDERING_KEY, "key");
        }

        assertThat(relayed()).containsExactly("a", "b");
    }
}

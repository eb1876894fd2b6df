package dev.serai.contract;

import static dev.serai.broker.BrokerException.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.pubsub.v1.ReceivedMessage;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerOptions;
import dev.serai.broker.Brokers;
import dev.serai.broker.Pulls;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** On one partition, because the contract names the message that comes next. */
@ExtendWith(SharedKafka.class)
class KafkaPullTest extends PullContract {

    private final String uri = SharedKafka.uri(SharedKafka.newNamespace(), 1);
    private BrokerOptions options;

    @Override
    Backend open(BrokerOptions options) {
        this.options = options;
        return Backend.embedded(node());
    }

    @Test
    void aRunOutlivesItsOwnerWithWhatWasAckedAndNackedOfIt() {
        publishKeyed("A1", "A2", "A3", "A4", "A5");
        List<ReceivedMessage> run;
        try (Broker first = node()) {
            run = next(streamAt(first), "A1", "A2", "A3", "A4", "A5");
            await(first.pulls().acknowledge(BILLING, List.of(run.get(1).getAckId())));
            await(first.pulls().modifyAckDeadline(BILLING, List.of(run.get(3).getAckId()), Duration.ZERO));
        }

        // With no owner, which is to say before anyone has read these messages again.
        ack(run.get(0));
        assertThat(status("billing").backlogMessages()).isEqualTo(3);
        Pulls.Stream stream = stream();
        next(stream);
        ack(run.get(4), run.get(2));

        ReceivedMessage again = next(stream, "A4").get(0);
        assertThat(again.getDeliveryAttempt()).isEqualTo(2);
        ack(again);
        next(stream, "A5");
    }

    @Test
    void aRunGoesOnPastWhatHasLeftTheMemory() {
        String padding = " ".repeat(10_000);
        publishKeyed(IntStream.range(0, 1_500).mapToObj(n -> "A" + n + padding).toArray(String[]::new));
        Pulls.Stream stream = stream();

        List<String> seen = new ArrayList<>();
        int batches = 0;
        for (; seen.size() < 1_500; batches++) {
            List<ReceivedMessage> run = await(stream.next(1_000, Long.MAX_VALUE, DEADLINE, true));
            run.forEach(received -> seen.add(text(received).strip()));
            ack(run.toArray(ReceivedMessage[]::new));
        }

        assertThat(seen)
                .isEqualTo(IntStream.range(0, 1_500).mapToObj(n -> "A" + n).toList());
        assertThat(batches).isLessThan(100);
    }

    private Broker node() {
        return Brokers.open(uri, options);
    }

    private static Pulls.Stream streamAt(Broker node) {
        return await(node.pulls().open(BILLING, Long.MAX_VALUE, Long.MAX_VALUE));
    }
}

package dev.serai.kafka.publish;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PubsubMessage;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.concurrent.Backpressure;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.broker.internal.memory.MemoryUse;
import dev.serai.broker.internal.memory.Reservation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TopicBackpressureTest {

    private final MemoryBudget budget = new MemoryBudget(64 << 20);

    @ParameterizedTest
    @ValueSource(ints = {1, 100_000, 10_000_000})
    void aTopicThatKafkaDoesNotConfirmLeavesRoomForAnother(int size) {
        List<PubsubMessage> messages = List.of(PubsubMessage.newBuilder()
                .setData(ByteString.copyFrom(new byte[size]))
                .build());
        TopicBackpressure slow = newTopic();
        List<Reservation> unconfirmed = new ArrayList<>();

        assertThatExceptionOfType(BrokerException.class)
                .isThrownBy(() -> {
                    for (int call = 0; call < Backpressure.MAX_UNANSWERED_CALLS; call++) {
                        unconfirmed.add(slow.admit(messages));
                    }
                })
                .returns(Code.UNAVAILABLE, BrokerException::code);
        newTopic().admit(messages).close();

        assertThat(unconfirmed).hasSizeBetween(1, Backpressure.MAX_UNANSWERED_CALLS / 2);
        unconfirmed.forEach(Reservation::close);
        assertThat(budget.usage(MemoryUse.PUBLISHING))
                .returns(0L, MemoryBudget.Usage::bytes)
                .returns(0, MemoryBudget.Usage::waiting);
    }

    private TopicBackpressure newTopic() {
        return new TopicBackpressure(budget, 4 << 20, Duration.ZERO);
    }
}

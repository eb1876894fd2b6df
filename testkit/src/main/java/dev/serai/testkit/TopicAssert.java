package dev.serai.testkit;

import static dev.serai.broker.BrokerException.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.Broker;
import dev.serai.broker.internal.rules.DeadLetterRules;
import dev.serai.broker.internal.rules.Names;
import java.util.ArrayList;
import java.util.List;
import org.assertj.core.api.ListAssert;

/** Assertions on what was published to a topic. A failure explains each subscription that has messages pending. */
public final class TopicAssert {

    private final Broker broker;
    private final MessageRecorder recorder;
    private final String topic;

    TopicAssert(Broker broker, MessageRecorder recorder, String topic) {
        this.broker = broker;
        this.recorder = recorder;
        this.topic = topic;
    }

    /** Exactly these were published or dead-lettered to it, in any order. One that came twice counts twice. */
    @CanIgnoreReturnValue
    public TopicAssert hasReceived(String... bodies) {
        ExpectedBodies.inAnyOrder(bodies)
                .check(
                        received(),
                        Names.id(topic) + " to have received",
                        () -> SubscriptionInspector.explainBacklogs(broker));
        return this;
    }

    /** Nothing was published. */
    @CanIgnoreReturnValue
    public TopicAssert hasReceivedNothing() {
        return hasReceived();
    }

    /** Goes on with AssertJ, on the published messages. */
    public ListAssert<TestMessage> messages() {
        return assertThat(received())
                .as("messages of %s%s", Names.id(topic), SubscriptionInspector.explainBacklogs(broker));
    }

    /** What was published to the topic, and then the dead letters that the broker itself put there. */
    private List<TestMessage> received() {
        List<TestMessage> received = new ArrayList<>(recorder.published(topic));
        for (Subscription source : await(broker.listSubscriptions(Broker.ALL_PROJECTS))) {
            if (DeadLetterRules.topicOf(source).equals(topic)) {
                received.addAll(new SubscriptionInspector(broker, recorder, source.getName()).deadLetters());
            }
        }
        return received;
    }
}

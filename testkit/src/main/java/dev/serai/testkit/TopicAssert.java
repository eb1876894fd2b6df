package dev.serai.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.serai.broker.internal.rules.Names;
import org.assertj.core.api.ListAssert;

/** Assertions on what was published to a topic. A failure explains each subscription that has messages pending. */
public final class TopicAssert {

    private final Bench bench;
    private final String topic;

    TopicAssert(Bench bench, String topic) {
        this.bench = bench;
        this.topic = topic;
    }

    /** Exactly these were published or dead-lettered to it, in any order. One that came twice counts twice. */
    @CanIgnoreReturnValue
    public TopicAssert hasReceived(String... bodies) {
        Bodies.inAnyOrder(bodies)
                .check(
                        Inspection.received(bench, topic),
                        Names.id(topic) + " to have received",
                        () -> Inspection.explainBacklogs(bench));
        return this;
    }

    /** Nothing was published. */
    @CanIgnoreReturnValue
    public TopicAssert hasReceivedNothing() {
        return hasReceived();
    }

    /** Goes on with AssertJ, on the published messages. */
    public ListAssert<TestMessage> messages() {
        return assertThat(Inspection.received(bench, topic))
                .as("messages of %s%s", Names.id(topic), Inspection.explainBacklogs(bench));
    }
}

package dev.serai.routes.mqtt;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import com.google.protobuf.ByteString;
import com.hivemq.client.mqtt.datatypes.MqttTopic;
import com.hivemq.client.mqtt.datatypes.MqttTopicFilter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class SubscriptionPlanTest {

    private static final List<String> TOPICS = IntStream.rangeClosed(1, 4)
            .boxed()
            .flatMap(depth -> Lists.cartesianProduct(Collections.nCopies(depth, List.of("a", "b", "c"))).stream())
            .map(levels -> String.join("/", levels))
            .toList();

    /** What brokers do with a message that matches several subscriptions. */
    enum Sends {
        A_COPY_FOR_EACH,
        ONE_WITH_EVERY_IDENTIFIER,
        ONE_WITH_THE_FIRST_IDENTIFIER
    }

    /** HiveMQ's matching plays the broker's. */
    @ParameterizedTest
    @EnumSource
    void whateverTheFiltersEachMessageThatMatchesOneIsKeptOnce(Sends broker) {
        for (int seed = 0; seed < 200; seed++) {
            Random random = new Random(seed);
            List<String> listed =
                    Stream.generate(() -> filter(random)).limit(4).distinct().toList();
            SubscriptionPlan plan = plan(listed);
            CopyDetector copies = new CopyDetector();
            for (String topic : TOPICS) {
                if (listed.stream().noneMatch(filter -> matches(filter, topic))) {
                    continue;
                }
                List<String> sent = List.of("on", "on", "off", "on");
                assertThat(sent.stream()
                                .flatMap(text -> deliveries(broker, plan, topic, random).stream()
                                        .map(identifiers -> message(topic, text, identifiers)))
                                .filter(message -> !copies.isCopy(message))
                                .map(message -> message.payload().toStringUtf8())
                                .toList())
                        .as("%s through %s, with seed %d", topic, listed, seed)
                        .isEqualTo(sent);
            }
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            a/+/c a/b/+ x       | a/+/c a/b/+ x
            a/+/c a/b/c a/+/c/# | a/+/c/#
            a/b a/c             | a/b a/c
            a a/b a/#           | a/#
            '# $SYS/#'          | '# $SYS/#'
            $SYS/a/b $SYS/#     | $SYS/#
            $share/g/a/# a/b    | $share/g/a/# a/b
            $queue/x a/+ +/b    | $queue/x a/+ +/b
            """)
    void onlyAFilterThatAnotherCoversIsLeftOut(String listed, String subscribed) {
        assertThat(plan(List.of(listed.split(" ", -1))).texts()).containsExactly(subscribed.split(" ", -1));
    }

    @ParameterizedTest
    @ValueSource(strings = {"$share/g/", "$queue/"})
    void equalMessagesThroughTwoSharedSubscriptionsAreNoCopies(String prefix) {
        assertThat(plan(List.of(prefix + "a/+", prefix + "+/b")).identifiers()).isEmpty();
    }

    @Test
    void anEqualMessageThroughALaterListOfFiltersIsNoCopy() {
        CopyDetector copies = new CopyDetector();
        int earlier = plan(List.of("a/+", "+/x")).identifiers().get("a/+");
        int later = plan(List.of("c/+", "+/b")).identifiers().get("+/b");

        // Release 0.1.0 left the numbering to the client, which counts from 1 on each connection.
        assertThat(List.of(1, 2, earlier, later))
                .noneMatch(identifier -> copies.isCopy(message("a/b", "on", Set.of(identifier))));
    }

    private static SubscriptionPlan plan(List<String> listed) {
        return SubscriptionPlan.of(listed.stream().map(TopicFilter::of).toList(), true);
    }

    private static List<Set<Integer>> deliveries(Sends broker, SubscriptionPlan plan, String topic, Random random) {
        Map<String, Integer> identifiers = plan.identifiers();
        List<Set<Integer>> each = new ArrayList<>();
        for (String filter : plan.texts()) {
            if (matches(filter, topic)) {
                each.add(identifiers.containsKey(filter) ? Set.of(identifiers.get(filter)) : Set.of());
            }
        }
        return switch (broker) {
            case A_COPY_FOR_EACH -> {
                Collections.shuffle(each, random);
                yield each;
            }
            case ONE_WITH_EVERY_IDENTIFIER ->
                List.of(Set.copyOf(each.stream().flatMap(Set::stream).toList()));
            case ONE_WITH_THE_FIRST_IDENTIFIER -> each.subList(0, 1);
        };
    }

    private static String filter(Random random) {
        List<String> levels = new ArrayList<>();
        random.ints(1 + random.nextInt(3), 0, 3)
                .forEach(level -> levels.add(List.of("a", "b", "+").get(level)));
        if (random.nextInt(3) == 0) {
            levels.add("#");
        }
        return String.join("/", levels);
    }

    private static boolean matches(String filter, String topic) {
        return MqttTopicFilter.of(filter).matches(MqttTopic.of(topic));
    }

    private static ReceivedPublish message(String topic, String text, Set<Integer> subscriptions) {
        return new ReceivedPublish(
                topic, ByteString.copyFromUtf8(text), 1, false, Map.of(), subscriptions, null, () -> {});
    }
}

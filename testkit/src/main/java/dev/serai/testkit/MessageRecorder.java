package dev.serai.testkit;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.DeadLetterAttributes;
import dev.serai.broker.Delivery;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Records the messages that were published and acked, which the broker forgets but a test asks about. */
final class MessageRecorder {

    private final ListMultimap<String, TestMessage> published = ArrayListMultimap.create();
    private final Set<String> publishedIds = new HashSet<>();
    private final ListMultimap<String, TestMessage> acked = ArrayListMultimap.create();
    private final List<PubsubMessage> deliveredDeadLetters = new ArrayList<>();

    synchronized void published(String topic, List<PubsubMessage> messages, List<String> ids) {
        for (int i = 0; i < ids.size(); i++) {
            // An id comes again for a publish that its deduplication id kept from being stored.
            if (publishedIds.add(ids.get(i))) {
                PubsubMessage message =
                        messages.get(i).toBuilder().setMessageId(ids.get(i)).build();
                published.put(topic, new TestMessage(message, 0, null));
            }
        }
    }

    synchronized List<TestMessage> published(String topic) {
        return List.copyOf(published.get(topic));
    }

    synchronized void acked(String subscription, Delivery delivery) {
        acked.put(subscription, new TestMessage(delivery.message(), delivery.attempt(), null));
    }

    synchronized List<TestMessage> acked(String subscription) {
        return List.copyOf(acked.get(subscription));
    }

    synchronized void delivered(PubsubMessage message) {
        if (message.containsAttributes(DeadLetterAttributes.SUBSCRIPTION)) {
            deliveredDeadLetters.add(message);
        }
    }

    synchronized List<PubsubMessage> deliveredDeadLetters() {
        return List.copyOf(deliveredDeadLetters);
    }
}

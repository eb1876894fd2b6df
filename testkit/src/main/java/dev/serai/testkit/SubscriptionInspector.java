package dev.serai.testkit;

import static com.google.common.base.Preconditions.checkState;
import static dev.serai.broker.BrokerException.await;
import static java.util.stream.Collectors.joining;

import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.Broker;
import dev.serai.broker.DeadLetterAttributes;
import dev.serai.broker.admin.Admin;
import dev.serai.broker.admin.Finding;
import dev.serai.broker.admin.PeekedMessage;
import dev.serai.broker.admin.SubscriptionReport;
import dev.serai.broker.internal.rules.DeadLetterRules;
import dev.serai.broker.internal.rules.Names;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Finds out what has become of one subscription's messages, and why. */
final class SubscriptionInspector {

    private final Broker broker;
    private final MessageRecorder recorder;
    private final Subscription settings;

    SubscriptionInspector(Broker broker, MessageRecorder recorder, String subscription) {
        this.broker = broker;
        this.recorder = recorder;
        settings = await(broker.getSubscription(subscription));
    }

    /** A paragraph on each subscription that has messages pending. */
    static String explainBacklogs(Broker broker) {
        return await(broker.admin().overview(Broker.ALL_PROJECTS)).subscriptions().stream()
                .filter(report -> report.status().backlogMessages() > 0)
                .map(report -> "\n" + Names.id(report.settings().getName()) + ":" + findings(report))
                .collect(joining());
    }

    String id() {
        return Names.id(settings.getName());
    }

    List<TestMessage> acked() {
        return recorder.acked(settings.getName());
    }

    long pendingCount() {
        return backlog(settings.getName());
    }

    List<TestMessage> pending() {
        return all(settings.getName());
    }

    List<TestMessage> scheduled() {
        List<PeekedMessage> peeked = await(broker.admin().peek(settings.getName(), Admin.MAX_PEEK));
        checkState(peeked.size() < Admin.MAX_PEEK, "%s has too many messages to list them: use fewer.", id());
        return asTestMessages(peeked.stream().filter(PeekedMessage::scheduled));
    }

    /** The broker drops no dead letter, so each has been delivered from the dead-letter topic, or still waits there. */
    List<TestMessage> deadLetters() {
        List<PubsubMessage> seen = new ArrayList<>(recorder.deliveredDeadLetters());
        for (Subscription other : await(broker.listSubscriptions(Broker.ALL_PROJECTS))) {
            if (other.getTopic().equals(DeadLetterRules.topicOf(settings))) {
                all(other.getName()).forEach(letter -> seen.add(letter.message()));
            }
        }
        Map<String, TestMessage> byId = new LinkedHashMap<>();
        for (PubsubMessage letter : seen) {
            if (DeadLetterRules.isLetterOf(settings, letter)) {
                byId.putIfAbsent(
                        letter.getMessageId(),
                        new TestMessage(
                                letter,
                                Integer.parseInt(letter.getAttributesOrThrow(DeadLetterAttributes.DELIVERY_COUNT)),
                                letter.getAttributesMap().get(DeadLetterAttributes.ERROR_MESSAGE)));
            }
        }
        return List.copyOf(byId.values());
    }

    /** The lines that follow a failed assertion. */
    String explain() {
        SubscriptionReport report = await(broker.admin().why(settings.getName()));
        return findings(report)
                + "\n  Acked:   " + ExpectedBodies.show(acked())
                + "\n  Pending: " + ExpectedBodies.show(oldest(settings.getName()))
                + (report.status().deadLettered() > Admin.MAX_PEEK
                        ? ""
                        : "\n  Dead:    " + ExpectedBodies.show(deadLetters()));
    }

    private static String findings(SubscriptionReport report) {
        return report.findings().stream()
                .filter(finding -> finding.cause() != Finding.Cause.PINS_DISK)
                .map(finding -> "\n  Why:     " + (finding.summary() + " " + finding.nextStep()).strip())
                .collect(joining());
    }

    private List<TestMessage> all(String subscription) {
        List<TestMessage> messages = oldest(subscription);
        long backlog = backlog(subscription);
        if (messages.size() < backlog) {
            throw new IllegalStateException(Names.id(subscription) + " has " + backlog + " messages pending, and only "
                    + messages.size() + " can be listed: use fewer or smaller ones, or assert on their count.");
        }
        return messages;
    }

    private List<TestMessage> oldest(String subscription) {
        return asTestMessages(await(broker.admin().peek(subscription, Admin.MAX_PEEK)).stream()
                .filter(peeked -> !peeked.scheduled()));
    }

    private static List<TestMessage> asTestMessages(Stream<PeekedMessage> messages) {
        return messages.map(peeked -> new TestMessage(peeked.message(), peeked.failedAttempts(), peeked.lastError()))
                .toList();
    }

    private long backlog(String subscription) {
        return await(broker.subscriptionStatus(subscription)).backlogMessages();
    }
}

package dev.serai.remote;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import com.google.pubsub.v1.PublishRequest;
import com.google.pubsub.v1.PublishResponse;
import com.google.pubsub.v1.PubsubMessage;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.concurrent.Backpressure;
import dev.serai.broker.internal.rules.MessageRules;
import dev.serai.broker.internal.rules.Names;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Turns publishes into requests that the wire allows. Each topic and ordering key has a lane with one request in
 * flight, which keeps its messages in order. A publish that finds its lane idle is sent at once, and those that arrive
 * meanwhile share the next request.
 */
final class Outbox {

    private static final int MAX_MESSAGES = 1_000;
    private static final int MAX_BYTES = 10_000_000;

    /** What a request spends on its topic's name, and on framing each message. */
    private static final int ENVELOPE_BYTES = 1_024;

    private static final int FRAME_BYTES = 8;

    /** Google allows a connection 100 calls at once, and acks need some of them. */
    private static final int MAX_REQUESTS = 64;

    private record LaneId(String topic, String orderingKey) {}

    /** One call of {@link #publish}. */
    private static final class Call {
        final List<PubsubMessage> messages;
        final String[] ids;
        final CompletableFuture<List<String>> stored = new CompletableFuture<>();
        int partsLeft;

        @Nullable
        BrokerException failure;

        Call(List<PubsubMessage> messages) {
            this.messages = messages;
            ids = new String[messages.size()];
        }
    }

    /** Those messages of a call, by their index, that share a lane and fit one request. */
    private static final class Part {
        final Call call;
        final List<Integer> indexes = new ArrayList<>(1);
        long bytes;
        boolean goesAlone;

        Part(Call call) {
            this.call = call;
        }
    }

    private final Connection connection;
    private final Function<PublishRequest, CompletableFuture<PublishResponse>> server;
    private final Backpressure backpressure = new Backpressure();

    // A lane exists while it has a request in flight, or waits for its turn to send one.
    private final Map<LaneId, Deque<Part>> lanes = new HashMap<>();
    private final Deque<LaneId> turns = new ArrayDeque<>();
    private int requests;
    private long successes;

    Outbox(Connection connection, Function<PublishRequest, CompletableFuture<PublishResponse>> server) {
        this.connection = connection;
        this.server = server;
    }

    /** Waits for room, and publishes. The answer comes on a thread that may block. */
    CompletableFuture<List<String>> publish(String topic, List<PubsubMessage> messages) {
        Names.checkTopic(topic);
        Call call = new Call(List.copyOf(MessageRules.essentials(messages)));
        MessageRules.checkNotEmpty(call.messages);
        long bytes = 0;
        for (PubsubMessage message : call.messages) {
            MessageRules.check(message);
            bytes += message.getSerializedSize();
        }
        Backpressure.Room room = backpressure.admit(bytes);
        CompletableFuture<List<String>> answer = new CompletableFuture<>();
        var unused = connection.awaitedAtClose(call.stored).whenComplete((ids, failure) -> {
            room.written();
            connection.callbacks.execute(() -> {
                if (failure == null) {
                    answer.complete(ids);
                } else {
                    answer.completeExceptionally(failure);
                }
                room.answered();
            });
        });
        enqueue(topic, call);
        sendWhatMayGo();
        return answer;
    }

    private synchronized void enqueue(String topic, Call call) {
        for (int i = 0; i < call.messages.size(); i++) {
            PubsubMessage message = call.messages.get(i);
            Deque<Part> lane = lanes.computeIfAbsent(new LaneId(topic, message.getOrderingKey()), id -> {
                turns.add(id);
                return new ArrayDeque<>(2);
            });
            int bytes = message.getSerializedSize() + FRAME_BYTES;
            Part part = lane.peekLast();
            if (part == null || !part.call.equals(call) || !fits(part.indexes.size() + 1, part.bytes + bytes)) {
                part = new Part(call);
                lane.add(part);
                call.partsLeft++;
            }
            part.indexes.add(i);
            part.bytes += bytes;
        }
    }

    private static boolean fits(int messages, long bytes) {
        return messages <= MAX_MESSAGES && bytes + ENVELOPE_BYTES <= MAX_BYTES;
    }

    private void sendWhatMayGo() {
        while (true) {
            LaneId id;
            List<Part> parts;
            long successesBefore;
            synchronized (this) {
                if (turns.isEmpty() || requests == MAX_REQUESTS) {
                    return;
                }
                requests++;
                successesBefore = successes;
                id = turns.remove();
                parts = take(requireNonNull(lanes.get(id)));
            }
            PublishRequest.Builder request = PublishRequest.newBuilder().setTopic(id.topic());
            parts.forEach(part -> part.indexes.forEach(i -> request.addMessages(part.call.messages.get(i))));
            var unused = server.apply(request.build())
                    .whenComplete((response, failure) -> ended(id, parts, successesBefore, response, failure));
        }
    }

    private static List<Part> take(Deque<Part> lane) {
        Part first = lane.remove();
        List<Part> parts = new ArrayList<>(List.of(first));
        int messages = first.indexes.size();
        long bytes = first.bytes;
        for (Part next = lane.peek(); next != null && !first.goesAlone; next = lane.peek()) {
            messages += next.indexes.size();
            bytes += next.bytes;
            if (!fits(messages, bytes)) {
                break;
            }
            parts.add(lane.remove());
        }
        return parts;
    }

    private void ended(
            LaneId id, List<Part> parts, long successesBefore, PublishResponse response, @Nullable Throwable thrown) {
        BrokerException failure =
                thrown == null ? shortOfIds(parts, response) : Failures.of(connection.address, thrown);
        synchronized (this) {
            requests--;
            Deque<Part> lane = requireNonNull(lanes.get(id));
            if (failure == null) {
                successes++;
                Iterator<String> ids = response.getMessageIdsList().iterator();
                for (Part part : parts) {
                    part.indexes.forEach(i -> part.call.ids[i] = ids.next());
                    finish(part, null);
                }
            } else if (failure.code() == Code.INVALID_ARGUMENT) {
                refused(lane, parts, failure);
            } else {
                parts.forEach(part -> finish(part, failure));
                giveUp(id, failure, successes > successesBefore);
            }
            if (lane.isEmpty()) {
                lanes.remove(id);
            } else {
                turns.add(id);
            }
        }
        sendWhatMayGo();
    }

    private static @Nullable BrokerException shortOfIds(List<Part> parts, PublishResponse response) {
        int sent = parts.stream().mapToInt(part -> part.indexes.size()).sum();
        return sent == response.getMessageIdsCount()
                ? null
                : new BrokerException(
                        Code.INTERNAL,
                        "The broker gave " + response.getMessageIdsCount() + " ids for " + sent + " messages.");
    }

    /** One caller's bad message, such as one that breaks the topic's schema, must not fail those sent with it. */
    private static void refused(Deque<Part> lane, List<Part> parts, BrokerException failure) {
        if (parts.size() > 1) {
            for (Part part : Lists.reverse(parts)) {
                part.goesAlone = true;
                lane.addFirst(part);
            }
            return;
        }
        Part culprit = parts.get(0);
        finish(culprit, failure);
        while (!lane.isEmpty() && lane.element().call.equals(culprit.call)) {
            finish(lane.remove(), failure);
        }
    }

    /**
     * Fails what waits in a lane, which would otherwise overtake what failed. After an outage that goes for the lanes
     * that wait for their turn too, or each would take the whole timeout again.
     */
    private void giveUp(LaneId failed, BrokerException failure, boolean othersSucceeded) {
        drain(requireNonNull(lanes.get(failed)), failure);
        if (!othersSucceeded && (failure.code() == Code.UNAVAILABLE || failure.code() == Code.DEADLINE_EXCEEDED)) {
            while (!turns.isEmpty()) {
                drain(requireNonNull(lanes.remove(turns.remove())), failure);
            }
        }
    }

    private static void drain(Deque<Part> lane, BrokerException failure) {
        while (!lane.isEmpty()) {
            finish(lane.remove(), failure);
        }
    }

    private static void finish(Part part, @Nullable BrokerException failure) {
        Call call = part.call;
        if (call.failure == null) {
            call.failure = failure;
        }
        if (--call.partsLeft > 0) {
            return;
        }
        if (call.failure == null) {
            call.stored.complete(List.of(call.ids));
        } else {
            call.stored.completeExceptionally(call.failure);
        }
    }
}

package dev.serai.server.api;

import static dev.serai.server.api.Statuses.invalid;

import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.pubsub.v1.StreamingPullRequest;
import com.google.pubsub.v1.StreamingPullResponse;
import dev.serai.broker.Pulls;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Checks the requests on a StreamingPull, and applies their acks and deadline changes. */
final class StreamingPullRequests {

    private static final int MIN_STREAM_DEADLINE_SECONDS = 10;
    private static final int MAX_DEADLINE_SECONDS = 600;

    private StreamingPullRequests() {}

    static void check(StreamingPullRequest request, boolean first) {
        if (first) {
            ProjectNames.refuseWildcard(request);
        } else {
            refuseIf(!request.getSubscription().isEmpty(), "subscription");
            refuseIf(request.getMaxOutstandingMessages() != 0, "max_outstanding_messages");
            refuseIf(request.getMaxOutstandingBytes() != 0, "max_outstanding_bytes");
            refuseIf(request.getProtocolVersion() != 0, "protocol_version");
        }
        int deadline = request.getStreamAckDeadlineSeconds();
        if (first || deadline != 0) {
            Limits.checkRange(
                    "stream_ack_deadline_seconds", deadline, MIN_STREAM_DEADLINE_SECONDS, MAX_DEADLINE_SECONDS);
        }
        if (request.getModifyDeadlineSecondsCount() != request.getModifyDeadlineAckIdsCount()) {
            throw invalid("modify_deadline_seconds and modify_deadline_ack_ids differ in length: give each id its"
                    + " deadline.");
        }
        request.getModifyDeadlineSecondsList()
                .forEach(seconds -> Limits.checkRange("modify_deadline_seconds", seconds, 0, MAX_DEADLINE_SECONDS));
    }

    static boolean settlesNothing(StreamingPullRequest request) {
        return request.getAckIdsCount() == 0 && request.getModifyDeadlineAckIdsCount() == 0;
    }

    /** Applies the acks and deadlines, and completes with the confirmations that an exactly-once client gets. */
    static CompletableFuture<StreamingPullResponse.Builder> settle(
            Pulls pulls, String subscription, StreamingPullRequest request) {
        ListMultimap<Integer, String> idsBySeconds = LinkedListMultimap.create();
        for (int i = 0; i < request.getModifyDeadlineAckIdsCount(); i++) {
            idsBySeconds.put(request.getModifyDeadlineSeconds(i), request.getModifyDeadlineAckIds(i));
        }
        CompletableFuture<Set<String>> refusedDeadlines = CompletableFuture.completedFuture(new HashSet<>());
        for (int seconds : idsBySeconds.keySet()) {
            refusedDeadlines = refusedDeadlines.thenCombine(
                    pulls.modifyAckDeadline(subscription, idsBySeconds.get(seconds), Duration.ofSeconds(seconds)),
                    (all, more) -> {
                        all.addAll(more);
                        return all;
                    });
        }
        CompletableFuture<Set<String>> refusedAcks = request.getAckIdsCount() == 0
                ? CompletableFuture.completedFuture(Set.of())
                : pulls.acknowledge(subscription, request.getAckIdsList());
        return refusedAcks.thenCombine(refusedDeadlines, (acks, deadlines) -> confirm(request, acks, deadlines));
    }

    private static StreamingPullResponse.Builder confirm(
            StreamingPullRequest request, Set<String> refusedAcks, Set<String> refusedDeadlines) {
        StreamingPullResponse.Builder response = StreamingPullResponse.newBuilder();
        if (request.getAckIdsCount() > 0) {
            response.getAcknowledgeConfirmationBuilder()
                    .addAllAckIds(except(request.getAckIdsList(), refusedAcks))
                    .addAllInvalidAckIds(refusedAcks);
        }
        if (request.getModifyDeadlineAckIdsCount() > 0) {
            response.getModifyAckDeadlineConfirmationBuilder()
                    .addAllAckIds(except(request.getModifyDeadlineAckIdsList(), refusedDeadlines))
                    .addAllInvalidAckIds(refusedDeadlines);
        }
        return response;
    }

    private static List<String> except(List<String> ids, Set<String> refused) {
        return ids.stream().filter(id -> !refused.contains(id)).toList();
    }

    private static void refuseIf(boolean present, String field) {
        if (present) {
            throw invalid(field + " belongs in the first request of a stream: leave it out of the later ones.");
        }
    }
}

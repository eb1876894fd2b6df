package dev.serai.remote;

import com.google.api.gax.rpc.ApiException;
import dev.serai.broker.BrokerException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * What became of each id of an Acknowledge or a ModifyAckDeadline call.
 *
 * @param verdicts those of the ids that exactly-once delivery refused
 * @param others the result of every other id
 * @param explanation why the call failed, if it did
 */
record AckResults(Map<String, String> verdicts, Result others, String explanation) {

    enum Result {
        SUCCESS,
        TRANSIENT_FAILURE,
        PERMANENT_FAILURE
    }

    private static final AckResults SUCCEEDED = new AckResults(Map.of(), Result.SUCCESS, "");

    /** Reads the answer to a {@link Connection}'s call. It never fails. */
    static CompletableFuture<AckResults> of(CompletableFuture<?> call) {
        return call.handle((done, failure) -> failure == null ? SUCCEEDED : of((BrokerException) failure));
    }

    private static AckResults of(BrokerException failure) {
        String explanation = String.valueOf(failure.getMessage());
        for (Throwable original : failure.getSuppressed()) {
            if (original instanceof ApiException refusal && "EXACTLY_ONCE_ACKID_FAILURE".equals(refusal.getReason())) {
                return new AckResults(refusal.getMetadata(), Result.SUCCESS, explanation);
            }
        }
        return new AckResults(
                Map.of(),
                Failures.isTransient(failure) ? Result.TRANSIENT_FAILURE : Result.PERMANENT_FAILURE,
                explanation);
    }

    Result of(String ackId) {
        String verdict = verdicts.get(ackId);
        if (verdict == null) {
            return others;
        }
        return verdict.startsWith("TRANSIENT_") ? Result.TRANSIENT_FAILURE : Result.PERMANENT_FAILURE;
    }

    /** Whether the server has said that this lease is over. */
    boolean isVoid(String ackId) {
        return verdicts.containsKey(ackId) && of(ackId) == Result.PERMANENT_FAILURE;
    }
}

package dev.serai.broker.internal.delivery.pull;

import static com.google.common.base.Preconditions.checkArgument;

import dev.serai.broker.BrokerException;
import dev.serai.broker.Pulls;
import dev.serai.broker.internal.delivery.command.PartitionCommand;
import dev.serai.broker.internal.rules.DeliveryPolicy;
import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.rules.ServingRules;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** {@link Pulls} for a backend on the delivery runtime. The backend only has to get each call to its delivery thread. */
public abstract class AbstractPulls implements Pulls {

    private static final String NACKED = "The client nacked the message.";

    @Override
    public final CompletableFuture<Stream> open(
            String subscription, long maxOutstandingMessages, long maxOutstandingBytes) {
        checkArgument(maxOutstandingMessages > 0 && maxOutstandingBytes > 0, "Flow-control limits must be at least 1");
        return BrokerException.attempt(() -> {
            Names.checkSubscription(subscription);
            return open(subscription, new FlowControl(maxOutstandingMessages, maxOutstandingBytes));
        });
    }

    @Override
    public final CompletableFuture<Set<String>> acknowledge(String subscription, List<String> ackIds) {
        return change(subscription, ackIds, () -> PartitionCommand.of(PartitionCommand.Kind.ACK, 0));
    }

    @Override
    public final CompletableFuture<Set<String>> modifyAckDeadline(
            String subscription, List<String> ackIds, Duration deadline) {
        return change(subscription, ackIds, () -> {
            ServingRules.checkDeadline(deadline);
            return deadline.toMillis() == 0
                    ? PartitionCommand.nack(NACKED, DeliveryPolicy.NO_DELAY)
                    : PartitionCommand.of(PartitionCommand.Kind.EXTEND, deadline.toMillis());
        });
    }

    @Override
    public final CompletableFuture<Set<String>> release(String subscription, List<String> ackIds) {
        return change(subscription, ackIds, () -> PartitionCommand.of(PartitionCommand.Kind.RELEASE, 0));
    }

    @Override
    public final CompletableFuture<Set<String>> nack(String subscription, List<String> ackIds, Duration delay) {
        return change(subscription, ackIds, () -> PartitionCommand.nack(NACKED, ServingRules.retryDelayMillis(delay)));
    }

    @Override
    public final CompletableFuture<Set<String>> releaseForOutage(
            String subscription, List<String> ackIds, String reason) {
        return change(
                subscription,
                ackIds,
                () -> PartitionCommand.of(PartitionCommand.Kind.RELEASE, ServingRules.pauseReason(reason)));
    }

    /** Opens a stream in the subscription's runtime, on the delivery thread. The name has been checked. */
    protected abstract CompletableFuture<Stream> open(String subscription, FlowControl limits);

    /** Applies a request to the subscription's partitions, and answers as {@link #acknowledge} does. */
    protected abstract CompletableFuture<Set<String>> apply(String subscription, AckRequest request);

    private CompletableFuture<Set<String>> change(
            String subscription, List<String> ackIds, Supplier<PartitionCommand> change) {
        return BrokerException.attempt(() -> {
            AckRequest request = new AckRequest(change.get(), ackIds);
            Names.checkSubscription(subscription);
            return apply(subscription, request);
        });
    }
}

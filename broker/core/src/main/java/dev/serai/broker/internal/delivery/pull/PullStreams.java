package dev.serai.broker.internal.delivery.pull;

import dev.serai.broker.BrokerClock;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Pulls;
import dev.serai.broker.internal.delivery.dispatch.DispatchTarget;
import dev.serai.broker.spi.SubscriptionHost;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/** The open pull streams of one subscription. For the delivery thread. */
public final class PullStreams {

    private final SubscriptionHost host;
    private final BrokerClock clock;
    private final Executor callbacks;

    /** For each stream, whom to tell when it has ended. */
    private final Map<PullStream, Consumer<Pulls.Stream>> open = new LinkedHashMap<>();

    public PullStreams(SubscriptionHost host, BrokerClock clock, Executor callbacks) {
        this.host = host;
        this.clock = clock;
        this.callbacks = callbacks;
    }

    /** Opens a stream. It is passed to {@code onEnd} when it has been closed or has failed. */
    public Pulls.Stream open(FlowControl limits, Consumer<Pulls.Stream> onEnd) {
        PullStream stream = new PullStream(host, clock, callbacks, limits, this::remove);
        open.put(stream, onEnd);
        host.consumersChanged();
        return stream;
    }

    public int count() {
        return open.size();
    }

    /** Whether the flow control of any stream allows another message. */
    public boolean hasRoom() {
        return open.keySet().stream().anyMatch(stream -> stream.room() > 0);
    }

    /** Adds the requests that wait for messages. */
    public void addRequestsTo(List<DispatchTarget> targets) {
        for (PullStream stream : open.keySet()) {
            PullRequest request = stream.request();
            if (request != null) {
                targets.add(request);
            }
        }
    }

    /** Completes the batches that a dispatch has begun, and has them answered. A damaged message ends its batch. */
    public void endDispatch(long now, Consumer<BrokerException> onDamage) {
        for (PullStream stream : List.copyOf(open.keySet())) {
            PullRequest request = stream.request();
            if (request != null && request.isAnswerable()) {
                try {
                    request.addRuns(now);
                } catch (BrokerException unreadable) {
                    onDamage.accept(unreadable);
                }
                stream.answerAfterRound(request);
            }
        }
    }

    /** The present streams will get nothing more, and are told why. Their leases run on. */
    public void fail(BrokerException why) {
        for (PullStream stream : List.copyOf(open.keySet())) {
            stream.fail(why);
            remove(stream);
        }
    }

    private void remove(PullStream stream) {
        Consumer<Pulls.Stream> onEnd = open.remove(stream);
        if (onEnd != null) {
            onEnd.accept(stream);
            host.consumersChanged();
        }
    }
}

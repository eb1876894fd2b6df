package dev.serai.camel.ack;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import java.util.Collections;
import java.util.Objects;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.stream.Stream;
import org.apache.camel.Exchange;
import org.jspecify.annotations.Nullable;

/**
 * Works out the {@linkplain SubscriberOptions#depth depth} of a poll: one more than that of any overdraft which cannot be
 * given back before the poll ends. Consumed messages have depth 0, and any caller may hold one.
 *
 * <p>A {@code ConsumerTemplate} does not say which exchange it polls for. So each step notes its work on its thread.
 */
public final class PollDepth {

    private static final ThreadLocal<@Nullable WorkScope> RUNNING = new ThreadLocal<>();

    /** The polls that a thread has made for no exchange. They are held weakly, since a thread can outlive the application. */
    private static final ThreadLocal<Set<Subscriber>> OF_THREAD =
            ThreadLocal.withInitial(() -> Collections.newSetFromMap(new WeakHashMap<>()));

    private PollDepth() {}

    /** The depth for a poll that this thread makes now, for an exchange or for none. */
    public static int next(@Nullable Exchange poller) {
        return 1 + worksOf(poller).mapToInt(WorkScope::heldDepth).reduce(greatestUnsettled(OF_THREAD.get()), Math::max);
    }

    /** Notes that a poll's subscriber has given it a message, after {@link PolledMessage#attach}. */
    public static void hold(Subscriber subscriber, Exchange polled, @Nullable Exchange poller) {
        if (subscriber.heldDepth() == 0) {
            return;
        }
        worksOf(poller != null ? poller : polled).forEach(work -> work.addPoll(subscriber));
        if (poller == null) {
            OF_THREAD.get().add(subscriber);
        }
    }

    /** Sets the work whose step this thread runs, and returns the one to restore after the step. */
    @CanIgnoreReturnValue
    static @Nullable WorkScope setRunning(@Nullable WorkScope work) {
        WorkScope before = RUNNING.get();
        RUNNING.set(work);
        return before;
    }

    /** Forgets the polls whose message is settled, and returns the greatest depth of the others, or 0. */
    static int greatestUnsettled(Set<Subscriber> polls) {
        polls.removeIf(subscriber -> subscriber.heldDepth() == 0);
        return polls.stream().mapToInt(Subscriber::heldDepth).reduce(0, Math::max);
    }

    private static Stream<WorkScope> worksOf(@Nullable Exchange exchange) {
        AckScope scope = exchange == null ? null : AckScope.of(exchange);
        return Stream.of(RUNNING.get(), scope == null ? null : scope.work()).filter(Objects::nonNull);
    }
}

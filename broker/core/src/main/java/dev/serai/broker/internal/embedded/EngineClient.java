package dev.serai.broker.internal.embedded;

import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.embedded.admin.StepwiseJob;
import dev.serai.broker.internal.embedded.catalog.EmbeddedCatalog;
import dev.serai.broker.internal.embedded.catalog.LiveTopic;
import dev.serai.broker.internal.embedded.loop.Engine;
import dev.serai.broker.internal.embedded.loop.EventLoop;
import dev.serai.broker.internal.rules.MessageRules;
import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.rules.PublishOptions;
import dev.serai.broker.internal.schema.TopicSchema;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Passes one user's calls to an {@link EventLoop}, until that user closes the broker. */
final class EngineClient {

    /** About what the records of a scheduled message or of a deduplication id take, until they are written. */
    private static final int OPTIONS_BYTES = 512;

    private final EventLoop loop;
    private final AtomicBoolean closed = new AtomicBoolean();

    /** The topic of the last publish, whose name need not be checked again. */
    private volatile @Nullable String checkedTopic;

    EngineClient(EventLoop loop) {
        this.loop = loop;
    }

    boolean isClosed() {
        return closed.get();
    }

    void checkOpen() {
        if (isClosed()) {
            throw EventLoop.closed();
        }
    }

    /** Refuses further calls, and returns false if it was closed already. */
    boolean close() {
        return closed.compareAndSet(false, true);
    }

    /** Runs the check on the caller's thread, and then reads the engine once all that came before is written. */
    <T> CompletableFuture<T> read(Runnable check, Function<Engine, T> action) {
        return attempt(() -> {
            check.run();
            return loop.read(action);
        });
    }

    <T> CompletableFuture<T> read(Function<Engine, T> action) {
        return attempt(() -> loop.read(action));
    }

    /** Runs the check on the caller's thread, changes the engine, and answers once the change is written. */
    <T extends @Nullable Object> CompletableFuture<T> change(Runnable check, Function<Engine, T> action) {
        return attempt(() -> {
            check.run();
            return loop.change(action);
        });
    }

    <T extends @Nullable Object> CompletableFuture<T> change(Function<Engine, T> action) {
        return attempt(() -> loop.change(action));
    }

    /** A {@link #read} of a subscription's backlog. It checks the name, and waits for an earlier seek. */
    <T> CompletableFuture<T> readBacklog(String subscription, Function<Engine, T> action) {
        return attempt(() -> {
            Names.checkSubscription(subscription);
            return loop.read(subscription, action);
        });
    }

    /** A {@link #change} that depends on a subscription's backlog, and so waits for an earlier seek. */
    <T extends @Nullable Object> CompletableFuture<T> changeBacklog(
            String subscription, Runnable check, Function<Engine, T> action) {
        return attempt(() -> {
            check.run();
            return loop.change(subscription, action);
        });
    }

    /** Runs the check on the caller's thread, starts a job, and answers with it once its last step is written. */
    <J extends StepwiseJob> CompletableFuture<J> runInSteps(Runnable check, Function<Engine, J> start) {
        return attempt(() -> {
            check.run();
            return loop.runInSteps(start);
        });
    }

    /** A {@link #read} that needs only the catalog. */
    <T> CompletableFuture<T> readCatalog(Runnable check, Function<EmbeddedCatalog, T> action) {
        return read(check, engine -> action.apply(engine.catalog()));
    }

    /** A {@link #change} that needs only the catalog. */
    <T> CompletableFuture<T> changeCatalog(Runnable check, Function<EmbeddedCatalog, T> action) {
        return change(check, engine -> action.apply(engine.catalog()));
    }

    /** A {@link #changeCatalog} with no result. */
    CompletableFuture<Void> editCatalog(Runnable check, Consumer<EmbeddedCatalog> action) {
        return run(check, engine -> action.accept(engine.catalog()));
    }

    /** A {@link #change} with no result. */
    CompletableFuture<Void> run(Runnable check, Consumer<Engine> action) {
        return this.<@Nullable Void>change(check, engine -> {
            action.accept(engine);
            return null;
        });
    }

    /** A change that needs disk space. It waits for the publish budget, and is refused if the disk is nearly full. */
    <T extends @Nullable Object> CompletableFuture<T> store(long bytes, Function<Engine, T> action) {
        return attempt(() -> loop.store(bytes, action));
    }

    /** Stores an atomic write, and answers once it is durable. It waits for the publish budget. */
    CompletableFuture<List<List<String>>> commit(AtomicWrite write) {
        return attempt(() -> loop.commit(write.subscriptions(), write.bytes(), write::apply));
    }

    /** What a topic asks of its messages now. */
    TopicSchema schemaOf(String topic) {
        LiveTopic live = loop.findTopic(topic);
        return live == null ? TopicSchema.NONE : live.schema();
    }

    /** Checks a publish, against its topic's schema too. */
    CheckedPublish check(String topic, List<PubsubMessage> batch) {
        if (!topic.equals(checkedTopic)) {
            Names.checkTopic(topic);
            checkedTopic = topic;
        }
        MessageRules.checkNotEmpty(batch);
        LiveTopic live = loop.findTopic(topic);
        List<PubsubMessage> admitted =
                (live == null ? TopicSchema.NONE : live.schema()).admit(MessageRules.essentials(batch));
        List<PublishOptions> options = List.of();
        if (PublishOptions.areIn(admitted)) {
            long now = loop.clock().wallMillis();
            options = admitted.stream()
                    .map(message -> PublishOptions.of(message, now))
                    .toList();
            admitted = admitted.stream().map(PublishOptions::removeFrom).toList();
        }
        long bytes = (long) options.size() * OPTIONS_BYTES;
        for (PubsubMessage message : admitted) {
            bytes += message.getSerializedSize();
        }
        return new CheckedPublish(topic, live, admitted, options, bytes);
    }

    /** Turns a refusal on the caller's thread into a failed future, like any other. */
    <T extends @Nullable Object> CompletableFuture<T> attempt(Supplier<CompletableFuture<T>> call) {
        return isClosed() ? CompletableFuture.failedFuture(EventLoop.closed()) : BrokerException.attempt(call);
    }
}

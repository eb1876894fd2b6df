package dev.serai.kafka;

import com.google.pubsub.v1.Subscription;
import dev.serai.broker.Broker;
import dev.serai.broker.internal.catalog.CatalogSchemas;
import dev.serai.broker.internal.catalog.SchemaCatalog;
import dev.serai.kafka.catalog.CatalogDraft;
import dev.serai.kafka.catalog.KafkaCatalog;
import dev.serai.kafka.catalog.TopologyTopic;
import dev.serai.kafka.concurrent.OpenCalls;
import dev.serai.kafka.group.DeliveryLoop;
import dev.serai.kafka.record.SubscriptionEntry;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads and changes the catalog for a caller. A call is answered only once this node's delivery thread uses that
 * catalog too.
 */
final class CatalogCalls implements CatalogSchemas.Access {

    private final OpenCalls calls;
    private final TopologyTopic topology;
    private final DeliveryLoop loop;

    CatalogCalls(OpenCalls calls, TopologyTopic topology, DeliveryLoop loop) {
        this.calls = calls;
        this.topology = topology;
        this.loop = loop;
    }

    /** The reader sees every change that any node has answered. */
    <T> CompletableFuture<T> read(Runnable check, Function<KafkaCatalog, T> reader) {
        return calls.supply(() -> {
            check.run();
            KafkaCatalog catalog = topology.current();
            loop.awaitRound();
            return reader.apply(catalog);
        });
    }

    <T extends @Nullable Object> CompletableFuture<T> change(Runnable check, Function<CatalogDraft, T> action) {
        return calls.start(() -> {
            check.run();
            return topology.change(action).thenCompose(result -> loop.call(() -> result));
        });
    }

    /** A {@link #change(Runnable, Function)} with no result. */
    CompletableFuture<Void> edit(Runnable check, Consumer<CatalogDraft> action) {
        return this.<@Nullable Void>change(check, draft -> {
            action.accept(draft);
            return null;
        });
    }

    @Override
    public <T> CompletableFuture<T> read(Function<SchemaCatalog, T> reader) {
        return read(() -> {}, catalog -> reader.apply(catalog.schemas()));
    }

    @Override
    public <T extends @Nullable Object> CompletableFuture<T> change(Function<SchemaCatalog, T> action) {
        return change(() -> {}, draft -> action.apply(draft.schemas()));
    }

    /** See {@link Broker#watchSubscriptions}. */
    Broker.Watch watchSubscriptions(Consumer<String> listener) {
        return topology.listen((before, after) -> Stream.concat(before.subscriptions(), after.subscriptions())
                .filter(entry -> !Objects.equals(settingsIn(before, entry.id()), settingsIn(after, entry.id())))
                .map(SubscriptionEntry::name)
                .distinct()
                .forEach(name -> calls.execute(() -> listener.accept(name))));
    }

    private static @Nullable Subscription settingsIn(KafkaCatalog catalog, long id) {
        SubscriptionEntry entry = catalog.subscriptionById(id);
        return entry == null ? null : entry.settings();
    }
}

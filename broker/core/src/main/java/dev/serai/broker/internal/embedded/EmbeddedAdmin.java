package dev.serai.broker.internal.embedded;

import dev.serai.broker.admin.Admin;
import dev.serai.broker.admin.AttachedBridge;
import dev.serai.broker.admin.BridgeReport;
import dev.serai.broker.admin.BrokerHealth;
import dev.serai.broker.admin.Overview;
import dev.serai.broker.admin.PeekedMessage;
import dev.serai.broker.admin.QuarantinedRecord;
import dev.serai.broker.admin.Redrive;
import dev.serai.broker.admin.SubscriptionReport;
import dev.serai.broker.internal.admin.Diagnosis;
import dev.serai.broker.internal.admin.Symptoms;
import dev.serai.broker.internal.embedded.store.DataDirectory;
import dev.serai.broker.internal.embedded.store.Store;
import dev.serai.broker.internal.filter.Filter;
import dev.serai.broker.internal.rules.AdminRules;
import dev.serai.broker.internal.rules.Names;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The engine only gathers facts and makes changes. Wording, bridges and files are dealt with on a callback thread. */
final class EmbeddedAdmin implements Admin {

    private final EventLoop loop;
    private final Gateway gateway;

    EmbeddedAdmin(EventLoop loop, Gateway gateway) {
        this.loop = loop;
        this.gateway = gateway;
    }

    @Override
    public CompletableFuture<Overview> overview(String project) {
        return inTwoSteps(() -> Names.checkProject(project), engine -> {
            Examination examination = new Examination(engine);
            List<Overview.TopicReport> topics = engine.catalog().topicsIn(project).stream()
                    .map(topic -> new Overview.TopicReport(
                            topic, engine.catalog().topic(topic.getName()).status()))
                    .toList();
            List<Symptoms> symptoms = engine.catalog().subscriptionsIn(project).stream()
                    .map(settings -> examination.of(engine.catalog().subscription(settings.getName())))
                    .toList();
            BrokerHealth health = engine.health();
            Store store = engine.store();
            return () -> {
                List<BridgeReport> bridges = loop.bridges().reports();
                return new Overview(
                        health,
                        diskOf(store),
                        topics,
                        symptoms.stream()
                                .map(each -> Diagnosis.of(each, health, bridges))
                                .toList(),
                        bridges.stream()
                                .filter(bridge -> AdminRules.isIn(project, bridge))
                                .toList());
            };
        });
    }

    @Override
    public CompletableFuture<SubscriptionReport> why(String subscription) {
        return inTwoSteps(() -> Names.checkSubscription(subscription), engine -> {
            Symptoms symptoms = new Examination(engine).of(engine.catalog().subscription(subscription));
            BrokerHealth health = engine.health();
            return () -> Diagnosis.of(symptoms, health, loop.bridges().reports());
        });
    }

    @Override
    public CompletableFuture<List<PeekedMessage>> peek(String subscription, int max) {
        return gateway.read(
                () -> {
                    Names.checkSubscription(subscription);
                    AdminRules.checkPage(max);
                },
                engine -> Peek.at(engine.catalog().subscription(subscription), max));
    }

    @Override
    public CompletableFuture<Redrive.Result> redrive(Redrive request) {
        return gateway.attempt(() -> {
            Names.checkSubscription(request.subscription());
            if (request.from() != null) {
                Names.checkSubscription(request.from());
            }
            Filter filter = Filter.parse(request.filter());
            CompletableFuture<Redrive.Result> answer = new CompletableFuture<>();
            carryOn(loop.change(engine -> new Redriver(engine.catalog(), request, filter)), answer);
            return answer;
        });
    }

    /** One step a round, so that publishes and acks go on meanwhile. */
    private void carryOn(CompletableFuture<Redriver> step, CompletableFuture<Redrive.Result> answer) {
        var unused = step.whenComplete((redriver, failure) -> {
            if (failure != null) {
                answer.completeExceptionally(failure);
            } else if (redriver.isDone()) {
                answer.complete(redriver.result());
            } else {
                loop.callbacks()
                        .execute(() -> carryOn(
                                gateway.attempt(() -> loop.change(engine -> redriver.step(engine.catalog()))), answer));
            }
        });
    }

    @Override
    public CompletableFuture<Void> deadLetter(String subscription, String messageId) {
        return gateway.run(
                () -> Names.checkSubscription(subscription),
                engine -> SetAside.run(engine.catalog(), engine.catalog().subscription(subscription), messageId));
    }

    @Override
    public CompletableFuture<Void> backup(String directory) {
        return this.<@Nullable Void>inTwoSteps(() -> {}, engine -> {
            Store store = engine.store();
            return () -> {
                DataDirectory.backUp(store, directory);
                return null;
            };
        });
    }

    @Override
    public CompletableFuture<List<QuarantinedRecord>> quarantine(String bridge, String after, int max) {
        return gateway.attempt(() -> {
            AdminRules.checkPage(max);
            return CompletableFuture.supplyAsync(
                    () -> loop.bridges().named(bridge).quarantine(after, max), loop.callbacks());
        });
    }

    @Override
    public List<BridgeReport> attachedBridges() {
        return loop.bridges().reports();
    }

    @Override
    public Attachment attach(AttachedBridge bridge) {
        return loop.bridges().attach(bridge);
    }

    /** Reads the engine, and then runs what that returned on a callback thread. */
    private <T extends @Nullable Object> CompletableFuture<T> inTwoSteps(
            Runnable check, Function<Engine, Supplier<T>> reader) {
        return gateway.read(check, reader).thenApplyAsync(Supplier::get, loop.callbacks());
    }

    private static Overview.@Nullable Disk diskOf(Store store) {
        return store instanceof Store.OnDisk files ? new Overview.Disk(files.usedBytes(), store.freeBytes()) : null;
    }
}

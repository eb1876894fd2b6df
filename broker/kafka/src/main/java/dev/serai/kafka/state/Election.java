package dev.serai.kafka.state;

import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Leadership;
import dev.serai.broker.StateStore;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.kafka.client.GroupMember;
import dev.serai.kafka.client.KafkaCluster;
import dev.serai.kafka.client.KafkaFailures;
import dev.serai.kafka.client.TransactionalWriter;
import dev.serai.kafka.concurrent.OpenCalls;
import dev.serai.kafka.publish.KafkaPublisher;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * One node's candidacy for a role, and then its term as the leader. The candidates form a consumer group on a topic of
 * one partition, and whoever is assigned that leads. The leader's transactional id is the role's, so it fences its
 * predecessor's writes.
 */
final class Election implements Leadership, GroupMember.Listener {

    private final CompletableFuture<Leadership> won = new CompletableFuture<>();
    private final Executor threads;
    private final Consumer<Election> onLeft;
    private final TransactionalWriter writer;
    private final GroupMember member;
    private final KafkaStateStore state;
    private final CompletableFuture<@Nullable Void> ended = new CompletableFuture<>();
    private final AtomicBoolean over = new AtomicBoolean();
    private volatile long wonAtNanos;

    /** It is passed to {@code onLeft} once it has left its group. */
    Election(
            String role,
            KafkaCluster cluster,
            OpenCalls calls,
            StateTopic stateTopic,
            KafkaPublisher publisher,
            MemoryBudget budget,
            Consumer<Election> onLeft) {
        this.onLeft = onLeft;
        threads = calls;
        String name = cluster.name("lead." + role);
        writer = new TransactionalWriter(cluster, name, cluster.stateTopic());
        member = new GroupMember(cluster, name, cluster.stateTopic(), this);
        state = new KafkaStateStore(calls, stateTopic, publisher, budget, this::checkNotOver, this::commit);
    }

    /** Joins the group. The result completes when this node leads, and cancelling it withdraws the candidacy. */
    CompletableFuture<Leadership> start() {
        var unused = won.whenComplete((term, withdrawn) -> {
            if (withdrawn != null) {
                close();
            }
        });
        member.start();
        return won;
    }

    @Override
    public void assigned(Set<Integer> partitions) {
        threads.execute(() -> {
            try {
                if (!partitions.isEmpty()) {
                    writer.begin();
                    wonAtNanos = System.nanoTime();
                    won.complete(this);
                }
            } catch (RuntimeException e) {
                won.completeExceptionally(KafkaFailures.of(e));
            }
        });
    }

    @Override
    public void revoked(Set<Integer> partitions) {
        close();
    }

    @Override
    public void refused(BrokerException why) {
        threads.execute(() -> won.completeExceptionally(why));
    }

    @Override
    public StateStore state() {
        return state;
    }

    @Override
    public CompletableFuture<Void> ended() {
        return ended.copy();
    }

    @Override
    public void close() {
        if (over.compareAndSet(false, true)) {
            writer.close();
            var unused = member.leave().thenRun(() -> onLeft.accept(this));
            threads.execute(() -> {
                won.completeExceptionally(
                        new BrokerException(Code.ABORTED, "This process no longer stands for the role."));
                ended.complete(null);
            });
        }
    }

    /** Ends the term if the test says so. It is given the {@link System#nanoTime} at which the term began. */
    void resignIf(LongPredicate test) {
        if (won.isDone() && test.test(wonAtNanos)) {
            close();
        }
    }

    /** Ends the term, and leaves the group. The result completes when it has left. */
    CompletableFuture<Void> withdraw() {
        close();
        return member.leave();
    }

    private void commit(List<StateStore.Change> changes) {
        try {
            writer.commit(changes);
        } catch (BrokerException perhapsFenced) {
            checkNotOver();
            close();
            throw new BrokerException(
                    perhapsFenced.code(),
                    "This node has lost the role, perhaps to another. " + perhapsFenced.getMessage());
        }
    }

    private void checkNotOver() {
        if (over.get()) {
            throw new BrokerException(Code.ABORTED, "This process no longer has the role.");
        }
    }
}

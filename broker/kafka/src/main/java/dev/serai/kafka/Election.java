package dev.serai.kafka;

import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Leadership;
import dev.serai.broker.StateStore;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * One node's bid for a role, and then its term. The candidates form a consumer group on a topic of one partition, and
 * whoever is assigned that leads. The leader's transactional id is the role's, so it fences its predecessor's writes.
 */
final class Election implements Leadership, Membership.Listener {

    final CompletableFuture<Leadership> won = new CompletableFuture<>();

    private final Node node;
    private final Transactor transactor;
    private final Membership membership;
    private final KafkaState state;
    private final CompletableFuture<@Nullable Void> ended = new CompletableFuture<>();
    private final AtomicBoolean over = new AtomicBoolean();
    private volatile long wonAtNanos;

    Election(Node node, String role) {
        this.node = node;
        String name = node.cluster.address.name("lead." + role);
        transactor = new Transactor(node.cluster, name, node.cluster.stateTopic);
        membership = new Membership(node.cluster, name, node.cluster.stateTopic, this);
        state = new KafkaState(node, this::checkNotOver, this::commit);
    }

    void stand() {
        node.elections.add(this);
        var unused = won.whenComplete((term, withdrawn) -> {
            if (withdrawn != null) {
                close();
            }
        });
        membership.start();
        // A node that began to close meanwhile may have missed this one.
        if (node.calls.isClosed()) {
            close();
        }
    }

    @Override
    public void assigned(Set<Integer> partitions) {
        node.calls.threads.execute(() -> {
            try {
                if (!partitions.isEmpty()) {
                    transactor.begin();
                    wonAtNanos = System.nanoTime();
                    won.complete(this);
                }
            } catch (RuntimeException e) {
                won.completeExceptionally(Failures.of(e));
            }
        });
    }

    @Override
    public void revoked(Set<Integer> partitions) {
        close();
    }

    @Override
    public void refused(BrokerException why) {
        node.calls.threads.execute(() -> won.completeExceptionally(why));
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
            transactor.close();
            var unused = membership.leave().thenRun(() -> node.elections.remove(this));
            node.calls.threads.execute(() -> {
                won.completeExceptionally(
                        new BrokerException(Code.ABORTED, "This process no longer stands for the role."));
                ended.complete(null);
            });
        }
    }

    /** The group cannot tell a leader that is cut off of its successor, and the two would compete for their source. */
    void resignIfCutOff() {
        if (won.isDone() && node.pulse.hasLapsedSince(wonAtNanos)) {
            close();
        }
    }

    /** Ends the term, and tells when the group has heard of it. */
    CompletableFuture<Void> withdraw() {
        close();
        return membership.leave();
    }

    private void commit(List<StateStore.Change> changes) {
        try {
            transactor.commit(changes);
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

package dev.serai.broker.internal.embedded.catalog;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;

import com.google.protobuf.FieldMask;
import com.google.protobuf.util.Timestamps;
import com.google.pubsub.v1.CreateSnapshotRequest;
import com.google.pubsub.v1.Snapshot;
import dev.serai.broker.internal.catalog.ResourceMap;
import dev.serai.broker.internal.delivery.state.Backlog;
import dev.serai.broker.internal.embedded.store.Keys;
import dev.serai.broker.internal.embedded.store.Store;
import dev.serai.broker.internal.embedded.store.Varints;
import dev.serai.broker.internal.rules.ResourceRules;
import dev.serai.broker.internal.rules.SnapshotRules;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Creates, changes, stores and loads the engine's snapshots. Every change is synced. */
public final class SnapshotCatalog {

    private static final Logger LOG = LoggerFactory.getLogger(SnapshotCatalog.class);

    private final EmbeddedCatalog catalog;
    private final Store store;
    private final Round round;
    private final ResourceMap<LiveSnapshot> snapshots = new ResourceMap<>("snapshot", SnapshotRules.MAX_PER_PROJECT);

    SnapshotCatalog(EmbeddedCatalog catalog, Store store, Round round) {
        this.catalog = catalog;
        this.store = store;
        this.round = round;
    }

    void load() {
        store.forEach(Keys.SNAPSHOT.of(), (key, value) -> {
            long id = Keys.number(key, 0);
            Backlog backlog = Backlog.imported(Varints.decode(store.get(Keys.SNAPSHOT_BACKLOG.of(id))));
            byte[] source = store.get(Keys.SNAPSHOT_SOURCE.of(id));
            add(new LiveSnapshot(
                    id,
                    EmbeddedCatalog.parse(Snapshot.parser(), value),
                    catalog.topicById(Keys.number(key, 1)),
                    backlog,
                    source == null ? LiveSnapshot.UNKNOWN_SOURCE : Varints.decode(source, 1)[0]));
        });
    }

    public LiveSnapshot get(String name) {
        return snapshots.get(name);
    }

    /** The snapshots of a project, in name order. */
    public List<Snapshot> in(String project) {
        return snapshots.in(project).map(LiveSnapshot::settings).toList();
    }

    public Snapshot create(CreateSnapshotRequest request) {
        snapshots.checkFree(request.getName());
        LiveSubscription subscription = catalog.subscription(request.getSubscription());
        subscription.checkAttached();
        LiveTopic topic = subscription.topic();
        topic.extendBacklogs();
        long oldest = subscription.backlog().next(0);
        long oldestMillis = oldest == NONE
                ? round.wall()
                : subscription.log().headerAt(oldest).publishMillis();
        Snapshot settings = SnapshotRules.taken(request, topic.isDeleted(), oldestMillis, round.wall());
        long[] backlog = subscription.backlog().export();
        LiveSnapshot snapshot =
                new LiveSnapshot(catalog.newId(), settings, topic, Backlog.imported(backlog), subscription.id());
        round.put(Keys.SNAPSHOT_BACKLOG.of(snapshot.id()), Varints.encode(backlog));
        round.put(Keys.SNAPSHOT_SOURCE.of(snapshot.id()), Varints.encode(snapshot.source()));
        return save(snapshot);
    }

    public Snapshot update(Snapshot patch, FieldMask mask) {
        LiveSnapshot old = get(patch.getName());
        Snapshot settings = ResourceRules.updated(old.stored(), patch, mask);
        remove(old);
        return save(new LiveSnapshot(old.id(), settings, old.topic(), old.backlog(), old.source()));
    }

    public void delete(String name) {
        LiveSnapshot snapshot = get(name);
        remove(snapshot);
        round.delete(keyOf(snapshot));
        round.delete(Keys.SNAPSHOT_BACKLOG.of(snapshot.id()));
        round.delete(Keys.SNAPSHOT_SOURCE.of(snapshot.id()));
        round.sync();
    }

    void deleteExpired() {
        for (LiveSnapshot snapshot : List.copyOf(snapshots.all())) {
            if (Timestamps.toMillis(snapshot.stored().getExpireTime()) <= round.wall()) {
                LOG.info("The snapshot {} has expired.", snapshot.stored().getName());
                delete(snapshot.stored().getName());
            }
        }
    }

    private Snapshot save(LiveSnapshot snapshot) {
        add(snapshot);
        round.put(keyOf(snapshot), snapshot.stored().toByteArray());
        round.sync();
        return snapshot.settings();
    }

    private void add(LiveSnapshot snapshot) {
        snapshots.add(snapshot.stored().getName(), snapshot);
        snapshot.topic().attach(snapshot);
    }

    private void remove(LiveSnapshot snapshot) {
        snapshots.remove(snapshot.stored().getName());
        snapshot.topic().detach(snapshot);
    }

    private static byte[] keyOf(LiveSnapshot snapshot) {
        return Keys.SNAPSHOT.of(snapshot.id(), snapshot.topic().id());
    }
}

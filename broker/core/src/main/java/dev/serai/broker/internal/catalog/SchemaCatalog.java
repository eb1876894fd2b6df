package dev.serai.broker.internal.catalog;

import com.google.protobuf.util.Timestamps;
import com.google.pubsub.v1.Schema;
import com.google.pubsub.v1.SchemaSettings;
import com.google.pubsub.v1.Topic;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.schema.Revision;
import dev.serai.broker.internal.schema.TopicSchema;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Which schemas exist, and which of their revisions each topic allows. It never parses a definition. */
public final class SchemaCatalog {

    private static final int MAX_REVISIONS = 20;

    /** Multiplying by an odd number makes ids look unrelated, and never repeats one. */
    private static final int ID_MULTIPLIER = 0x9e3779b1;

    /** Where the revisions are stored, and the topics that use them. */
    public interface Storage {

        /** A number that is never given again. */
        long newId();

        long wallMillis();

        /** Stores a revision or, with null, deletes it. */
        void store(long number, @Nullable Schema revision);

        Stream<Topic> topics();

        /** Gives a topic these settings, and calls {@link #bind} for them again. */
        void rebind(Topic settings);
    }

    private final Storage storage;

    /** Each schema's revisions, by their numbers in the store, which follow their age. */
    private final ResourceMap<NavigableMap<Long, Revision>> schemas =
            new ResourceMap<>("schema", ResourceMap.MAX_PER_PROJECT);

    public SchemaCatalog(Storage storage) {
        this.storage = storage;
    }

    /** Adds a revision that was read from storage. */
    public void load(long number, Revision revision) {
        add(number, revision);
    }

    Schema create(Revision draft) {
        schemas.checkFree(draft.schema().getName());
        return save(draft);
    }

    /** With an empty id, the newest. */
    Revision get(String name, String revisionId) {
        NavigableMap<Long, Revision> revisions = schemas.get(name);
        return revisions
                .floorEntry(numberOr(revisions.lastKey(), name, revisionId))
                .getValue();
    }

    List<Schema> in(String project) {
        return schemas.in(project)
                .map(revisions -> revisions.lastEntry().getValue().schema())
                .toList();
    }

    /** Newest first. */
    List<Revision> revisions(String name) {
        return List.copyOf(schemas.get(name).descendingMap().values());
    }

    Schema commit(Revision draft) {
        String name = draft.schema().getName();
        if (schemas.get(name).size() >= MAX_REVISIONS) {
            throw new BrokerException(
                    Code.RESOURCE_EXHAUSTED,
                    name + " already has the most revisions, " + MAX_REVISIONS + ": delete one first.");
        }
        Schema saved = save(draft);
        rebindTopicsOf(name);
        return saved;
    }

    Schema deleteRevision(String name, String revisionId) {
        NavigableMap<Long, Revision> revisions = schemas.get(name);
        long number = numberOr(revisions.lastKey(), name, revisionId);
        if (revisions.size() == 1) {
            throw new BrokerException(
                    Code.FAILED_PRECONDITION, "That is the only revision of " + name + ": delete the schema instead.");
        }
        for (Topic topic : topicsOf(name)) {
            SchemaSettings range = topic.getSchemaSettings();
            if (revisionId.equals(range.getFirstRevisionId()) || revisionId.equals(range.getLastRevisionId())) {
                throw new BrokerException(
                        Code.FAILED_PRECONDITION,
                        "The schemaSettings of " + topic.getName() + " name the revision " + revisionId
                                + ": change them first.");
            }
        }
        Schema deleted = get(name, revisionId).schema();
        revisions.remove(number);
        deleteStored(number);
        rebindTopicsOf(name);
        return deleted;
    }

    void delete(String name) {
        schemas.remove(name).keySet().forEach(this::deleteStored);
        for (Topic topic : topicsOf(name)) {
            Topic.Builder orphan = topic.toBuilder();
            orphan.getSchemaSettingsBuilder()
                    .setSchema(Names.DELETED_SCHEMA)
                    .clearFirstRevisionId()
                    .clearLastRevisionId();
            storage.rebind(orphan.build());
        }
    }

    /** What a topic with these settings checks its messages against. */
    public TopicSchema bind(Topic topic) {
        SchemaSettings settings = topic.getSchemaSettings();
        String name = settings.getSchema();
        if (name.isEmpty()) {
            return TopicSchema.NONE;
        }
        List<Revision> allowed = new ArrayList<>();
        if (!name.equals(Names.DELETED_SCHEMA)) {
            NavigableMap<Long, Revision> revisions = schemas.get(name);
            long first = numberOr(revisions.firstKey(), name, settings.getFirstRevisionId());
            long last = numberOr(revisions.lastKey(), name, settings.getLastRevisionId());
            if (first > last) {
                throw new BrokerException(
                        Code.INVALID_ARGUMENT,
                        "schemaSettings.firstRevisionId is newer than lastRevisionId: swap them.");
            }
            allowed.addAll(
                    revisions.subMap(first, true, last, true).descendingMap().values());
        }
        return TopicSchema.of(topic, allowed);
    }

    /** The number of a revision or, for an empty id, the fallback. */
    private long numberOr(long fallback, String name, String revisionId) {
        if (revisionId.isEmpty()) {
            return fallback;
        }
        return schemas.get(name).keySet().stream()
                .filter(number -> idOf(number).equals(revisionId))
                .findAny()
                .orElseThrow(() -> new BrokerException(Code.NOT_FOUND, name + " has no revision " + revisionId + "."));
    }

    private List<Topic> topicsOf(String name) {
        return storage.topics()
                .filter(topic -> topic.getSchemaSettings().getSchema().equals(name))
                .toList();
    }

    private void rebindTopicsOf(String name) {
        topicsOf(name).forEach(storage::rebind);
    }

    private Schema save(Revision draft) {
        long number = storage.newId();
        Revision revision = draft.as(idOf(number), Timestamps.fromMillis(storage.wallMillis()));
        add(number, revision);
        storage.store(number, revision.schema());
        return revision.schema();
    }

    private void add(long number, Revision revision) {
        String name = revision.schema().getName();
        if (!schemas.contains(name)) {
            schemas.add(name, new TreeMap<>());
        }
        schemas.get(name).put(number, revision);
    }

    private void deleteStored(long number) {
        storage.store(number, null);
    }

    private static String idOf(long number) {
        return String.format(Locale.ROOT, "%08x", (int) number * ID_MULTIPLIER);
    }
}

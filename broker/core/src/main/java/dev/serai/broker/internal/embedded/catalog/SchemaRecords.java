package dev.serai.broker.internal.embedded.catalog;

import com.google.pubsub.v1.Schema;
import com.google.pubsub.v1.Topic;
import dev.serai.broker.internal.catalog.SchemaCatalog;
import dev.serai.broker.internal.embedded.store.Keys;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gives the {@link SchemaCatalog} the engine's store and topics. Every change is synced. */
record SchemaRecords(EmbeddedCatalog catalog, Round round) implements SchemaCatalog.Storage {

    @Override
    public long newId() {
        return catalog.newId();
    }

    @Override
    public long wallMillis() {
        return round.wall();
    }

    @Override
    public void store(long number, @Nullable Schema revision) {
        if (revision == null) {
            round.delete(Keys.SCHEMA.of(number));
        } else {
            round.put(Keys.SCHEMA.of(number), revision.toByteArray());
        }
        round.sync();
    }

    @Override
    public Stream<Topic> topics() {
        return catalog.topics().stream().map(LiveTopic::settings);
    }

    @Override
    public void rebind(Topic settings) {
        catalog.change(catalog.topic(settings.getName()), settings);
    }
}

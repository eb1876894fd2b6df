package dev.serai.broker.internal.catalog;

import static dev.serai.broker.BrokerException.attempt;

import com.google.pubsub.v1.Schema;
import com.google.pubsub.v1.ValidateMessageRequest;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Schemas;
import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.schema.Revision;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** {@link Schemas} over a {@link SchemaCatalog}. Definitions are read on the caller's thread, or on a callback's. */
public final class CatalogSchemas implements Schemas {

    /** How a backend reads and changes its {@link SchemaCatalog}. */
    public interface Access {

        <T> CompletableFuture<T> read(Function<SchemaCatalog, T> reader);

        /** Answers once the change is durable. */
        <T extends @Nullable Object> CompletableFuture<T> change(Function<SchemaCatalog, T> action);
    }

    private final Access access;

    public CatalogSchemas(Access access) {
        this.access = access;
    }

    @Override
    public CompletableFuture<Schema> create(Schema schema) {
        return attempt(() -> {
            Names.checkSchema(schema.getName());
            Revision draft = Revision.parse(schema);
            return change(schema.getName(), schemas -> schemas.create(draft));
        });
    }

    @Override
    public CompletableFuture<Schema> get(String schema) {
        return revision(schema).thenApply(Revision::schema);
    }

    @Override
    public CompletableFuture<List<Schema>> list(String project) {
        return attempt(() -> {
            Names.checkProject(project);
            return access.read(schemas -> schemas.in(project));
        });
    }

    @Override
    public CompletableFuture<List<Schema>> listRevisions(String schema) {
        return attempt(() -> {
            Names.checkSchema(schema);
            return access.read(schemas -> schemas.revisions(schema).stream()
                    .map(Revision::schema)
                    .map(revision -> revision.toBuilder()
                            .setName(schema + "@" + revision.getRevisionId())
                            .build())
                    .toList());
        });
    }

    @Override
    public CompletableFuture<Schema> commit(Schema schema) {
        return attempt(() -> {
            Names.checkSchema(schema.getName());
            return commit(Revision.parse(schema));
        });
    }

    /** Starts again if another commit got in between the comparison and the write. */
    private CompletableFuture<Schema> commit(Revision draft) {
        String name = draft.schema().getName();
        return revision(name)
                .thenCompose(newest -> {
                    draft.checkFollows(newest);
                    return change(
                            name,
                            schemas -> schemas.get(name, "").schema().equals(newest.schema())
                                    ? Optional.of(schemas.commit(draft))
                                    : Optional.<Schema>empty());
                })
                .thenCompose(
                        saved -> saved.map(CompletableFuture::completedFuture).orElseGet(() -> commit(draft)));
    }

    @Override
    public CompletableFuture<Schema> rollback(String schema, String revisionId) {
        return attempt(() -> {
            Names.checkRevisionId(revisionId);
            return change(schema, schemas -> schemas.commit(schemas.get(schema, revisionId)));
        });
    }

    @Override
    public CompletableFuture<Schema> deleteRevision(String revision) {
        return attempt(() -> {
            RevisionName parsed = RevisionName.of(revision);
            if (parsed.revisionId().isEmpty()) {
                throw new BrokerException(Code.INVALID_ARGUMENT, "Name the revision to delete, as in SCHEMA@ID.");
            }
            return change(parsed.name(), schemas -> schemas.deleteRevision(parsed.name(), parsed.revisionId()));
        });
    }

    @Override
    public CompletableFuture<Void> delete(String schema) {
        return this.<@Nullable Void>change(schema, schemas -> {
            schemas.delete(schema);
            return null;
        });
    }

    @Override
    public CompletableFuture<Void> validate(String project, Schema schema) {
        return attempt(() -> {
            Names.checkProject(project);
            Revision.parse(schema);
            return CompletableFuture.completedFuture(null);
        });
    }

    @Override
    public CompletableFuture<Void> validateMessage(ValidateMessageRequest request) {
        return attempt(() -> request.hasSchema()
                        ? CompletableFuture.completedFuture(Revision.parse(request.getSchema()))
                        : revision(request.getName()))
                .thenAccept(revision -> revision.validate(request.getMessage(), request.getEncoding()));
    }

    private CompletableFuture<Revision> revision(String given) {
        return attempt(() -> {
            RevisionName parsed = RevisionName.of(given);
            return access.read(schemas -> schemas.get(parsed.name(), parsed.revisionId()));
        });
    }

    private <T extends @Nullable Object> CompletableFuture<T> change(String schema, Function<SchemaCatalog, T> action) {
        return attempt(() -> {
            Names.checkSchema(schema);
            return access.change(action);
        });
    }

    /** A checked {@code NAME@ID}, or {@code NAME} with an empty id. */
    private record RevisionName(String name, String revisionId) {

        static RevisionName of(String given) {
            int at = given.indexOf('@');
            RevisionName parsed = at < 0
                    ? new RevisionName(given, "")
                    : new RevisionName(given.substring(0, at), given.substring(at + 1));
            Names.checkSchema(parsed.name());
            if (at >= 0) {
                Names.checkRevisionId(parsed.revisionId());
            }
            return parsed;
        }
    }
}

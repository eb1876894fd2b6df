package dev.serai.server.api;

import static dev.serai.server.api.PubsubService.empty;

import com.google.protobuf.Message;
import com.google.pubsub.v1.CreateSchemaRequest;
import com.google.pubsub.v1.DeleteSchemaRevisionRequest;
import com.google.pubsub.v1.GetSchemaRequest;
import com.google.pubsub.v1.ListSchemaRevisionsRequest;
import com.google.pubsub.v1.ListSchemaRevisionsResponse;
import com.google.pubsub.v1.ListSchemasRequest;
import com.google.pubsub.v1.ListSchemasResponse;
import com.google.pubsub.v1.Schema;
import com.google.pubsub.v1.SchemaServiceGrpc;
import com.google.pubsub.v1.SchemaView;
import com.google.pubsub.v1.ValidateMessageResponse;
import com.google.pubsub.v1.ValidateSchemaResponse;
import dev.serai.broker.Broker;
import io.grpc.MethodDescriptor;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** The gRPC service {@code google.pubsub.v1.SchemaService}. */
final class SchemaService implements PubsubService {

    private final Broker broker;
    private final Workers parsers;

    SchemaService(Broker broker, Workers parsers) {
        this.broker = broker;
        this.parsers = parsers;
    }

    @Override
    public List<UnaryMethod<?, ?>> unaryMethods() {
        return List.of(
                method(SchemaServiceGrpc.getCreateSchemaMethod(), this::create),
                method(SchemaServiceGrpc.getGetSchemaMethod(), this::get),
                method(SchemaServiceGrpc.getListSchemasMethod(), this::list),
                method(SchemaServiceGrpc.getListSchemaRevisionsMethod(), this::listRevisions),
                method(SchemaServiceGrpc.getCommitSchemaMethod(), request -> broker.schemas()
                        .commit(named(request.getSchema(), request.getName()))),
                method(SchemaServiceGrpc.getRollbackSchemaMethod(), request -> broker.schemas()
                        .rollback(request.getName(), request.getRevisionId())),
                method(SchemaServiceGrpc.getDeleteSchemaRevisionMethod(), this::deleteRevision),
                method(
                        SchemaServiceGrpc.getDeleteSchemaMethod(),
                        request -> empty(broker.schemas().delete(request.getName()))),
                method(SchemaServiceGrpc.getValidateSchemaMethod(), request -> broker.schemas()
                        .validate(ProjectNames.id("parent", request.getParent()), request.getSchema())
                        .thenApply(valid -> ValidateSchemaResponse.getDefaultInstance())),
                method(SchemaServiceGrpc.getValidateMessageMethod(), request -> broker.schemas()
                        .validateMessage(request)
                        .thenApply(valid -> ValidateMessageResponse.getDefaultInstance())));
    }

    /** A broker parses definitions and payloads on its caller's thread, which must not be an event loop. */
    private <Q extends Message, R extends Message> UnaryMethod<Q, R> method(
            MethodDescriptor<Q, R> method, Function<Q, CompletableFuture<R>> action) {
        return new UnaryMethod<>(method, request -> CompletableFuture.completedFuture(request)
                .thenComposeAsync(action, parsers.forSize(request.getSerializedSize())));
    }

    private CompletableFuture<Schema> create(CreateSchemaRequest request) {
        String project = ProjectNames.id("parent", request.getParent());
        if (request.getSchemaId().isEmpty()) {
            throw Statuses.invalid("schema_id is missing: give the schema an id.");
        }
        return broker.schemas()
                .create(named(request.getSchema(), "projects/" + project + "/schemas/" + request.getSchemaId()));
    }

    private CompletableFuture<Schema> get(GetSchemaRequest request) {
        return broker.schemas()
                .get(request.getName())
                .thenApply(schema -> request.getView() == SchemaView.BASIC ? basic(schema) : schema);
    }

    private CompletableFuture<ListSchemasResponse> list(ListSchemasRequest request) {
        var wanted = new ListingPage.Request(
                request.getParent() + "/schemas", request.getPageSize(), request.getPageToken());
        return broker.schemas()
                .list(ProjectNames.id("parent", request.getParent()))
                .thenApply(all -> wanted.of(listed(all, request.getView()), Schema::getName))
                .thenApply(page -> ListSchemasResponse.newBuilder()
                        .addAllSchemas(page.items())
                        .setNextPageToken(page.nextToken())
                        .build());
    }

    private CompletableFuture<ListSchemaRevisionsResponse> listRevisions(ListSchemaRevisionsRequest request) {
        var wanted = new ListingPage.Request(
                request.getName() + "/revisions", request.getPageSize(), request.getPageToken());
        return broker.schemas()
                .listRevisions(request.getName())
                .thenApply(all -> wanted.ofUnsorted(listed(all, request.getView()), Schema::getRevisionId))
                .thenApply(page -> ListSchemaRevisionsResponse.newBuilder()
                        .addAllSchemas(page.items())
                        .setNextPageToken(page.nextToken())
                        .build());
    }

    @SuppressWarnings("deprecation") // Clients still offer revision_id as a parameter of its own.
    private CompletableFuture<Schema> deleteRevision(DeleteSchemaRevisionRequest request) {
        String name = request.getName();
        return broker.schemas()
                .deleteRevision(
                        name.contains("@") || request.getRevisionId().isEmpty()
                                ? name
                                : name + "@" + request.getRevisionId());
    }

    private static Schema named(Schema schema, String name) {
        return schema.toBuilder()
                .setName(name)
                .clearRevisionId()
                .clearRevisionCreateTime()
                .build();
    }

    private static List<Schema> listed(List<Schema> schemas, SchemaView view) {
        return view == SchemaView.FULL
                ? schemas
                : schemas.stream().map(SchemaService::basic).toList();
    }

    private static Schema basic(Schema schema) {
        return schema.toBuilder().clearDefinition().build();
    }
}

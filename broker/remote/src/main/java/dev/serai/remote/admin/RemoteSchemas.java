package dev.serai.remote.admin;

import com.google.api.gax.rpc.UnaryCallable;
import com.google.cloud.pubsub.v1.stub.SchemaServiceStub;
import com.google.pubsub.v1.CommitSchemaRequest;
import com.google.pubsub.v1.CreateSchemaRequest;
import com.google.pubsub.v1.DeleteSchemaRequest;
import com.google.pubsub.v1.DeleteSchemaRevisionRequest;
import com.google.pubsub.v1.GetSchemaRequest;
import com.google.pubsub.v1.ListSchemaRevisionsRequest;
import com.google.pubsub.v1.ListSchemaRevisionsResponse;
import com.google.pubsub.v1.ListSchemasRequest;
import com.google.pubsub.v1.ListSchemasResponse;
import com.google.pubsub.v1.RollbackSchemaRequest;
import com.google.pubsub.v1.Schema;
import com.google.pubsub.v1.SchemaView;
import com.google.pubsub.v1.ValidateMessageRequest;
import com.google.pubsub.v1.ValidateSchemaRequest;
import dev.serai.broker.Schemas;
import dev.serai.broker.internal.rules.Names;
import dev.serai.remote.connection.ServerConnection;
import dev.serai.remote.connection.UserCalls;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The server's calls for schemas. */
public final class RemoteSchemas implements Schemas {

    private final ServerConnection connection;
    private final SchemaServiceStub stub;
    private final UserCalls userCalls;

    public RemoteSchemas(ServerConnection connection, SchemaServiceStub stub, UserCalls userCalls) {
        this.connection = connection;
        this.stub = stub;
        this.userCalls = userCalls;
    }

    @Override
    public CompletableFuture<Schema> create(Schema schema) {
        return call(
                stub.createSchemaCallable(),
                CreateSchemaRequest.newBuilder()
                        .setParent("projects/" + Names.project(schema.getName()))
                        .setSchemaId(Names.id(schema.getName()))
                        .setSchema(schema)
                        .build());
    }

    @Override
    public CompletableFuture<Schema> get(String schema) {
        return call(
                stub.getSchemaCallable(),
                GetSchemaRequest.newBuilder()
                        .setName(schema)
                        .setView(SchemaView.FULL)
                        .build());
    }

    @Override
    public CompletableFuture<List<Schema>> list(String project) {
        var request =
                ListSchemasRequest.newBuilder().setParent("projects/" + project).setView(SchemaView.FULL);
        return userCalls.run(() -> connection.list(
                stub.listSchemasCallable(),
                (size, token) -> request.setPageSize(size).setPageToken(token).build(),
                ListSchemasResponse::getSchemasList,
                ListSchemasResponse::getNextPageToken));
    }

    @Override
    public CompletableFuture<List<Schema>> listRevisions(String schema) {
        var request = ListSchemaRevisionsRequest.newBuilder().setName(schema).setView(SchemaView.FULL);
        return userCalls.run(() -> connection.list(
                stub.listSchemaRevisionsCallable(),
                (size, token) -> request.setPageSize(size).setPageToken(token).build(),
                ListSchemaRevisionsResponse::getSchemasList,
                ListSchemaRevisionsResponse::getNextPageToken));
    }

    @Override
    public CompletableFuture<Schema> commit(Schema schema) {
        return call(
                stub.commitSchemaCallable(),
                CommitSchemaRequest.newBuilder()
                        .setName(schema.getName())
                        .setSchema(schema)
                        .build());
    }

    @Override
    public CompletableFuture<Schema> rollback(String schema, String revisionId) {
        return call(
                stub.rollbackSchemaCallable(),
                RollbackSchemaRequest.newBuilder()
                        .setName(schema)
                        .setRevisionId(revisionId)
                        .build());
    }

    @Override
    public CompletableFuture<Schema> deleteRevision(String revision) {
        return call(
                stub.deleteSchemaRevisionCallable(),
                DeleteSchemaRevisionRequest.newBuilder().setName(revision).build());
    }

    @Override
    public CompletableFuture<Void> delete(String schema) {
        var request = DeleteSchemaRequest.newBuilder().setName(schema).build();
        return userCalls.runVoid(() -> connection.call(stub.deleteSchemaCallable(), request));
    }

    @Override
    public CompletableFuture<Void> validate(String project, Schema schema) {
        var request = ValidateSchemaRequest.newBuilder()
                .setParent("projects/" + project)
                .setSchema(schema)
                .build();
        return userCalls.runVoid(() -> connection.call(stub.validateSchemaCallable(), request));
    }

    @Override
    public CompletableFuture<Void> validateMessage(ValidateMessageRequest request) {
        return userCalls.runVoid(() -> connection.call(stub.validateMessageCallable(), request));
    }

    private <Q> CompletableFuture<Schema> call(UnaryCallable<Q, Schema> method, Q request) {
        return userCalls.run(() -> connection.call(method, request));
    }
}

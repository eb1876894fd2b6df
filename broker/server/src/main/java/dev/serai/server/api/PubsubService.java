package dev.serai.server.api;

import com.google.protobuf.Empty;
import io.grpc.BindableService;
import io.grpc.ServerServiceDefinition;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A gRPC service whose unary methods REST can call too. */
interface PubsubService extends BindableService {

    List<UnaryMethod<?, ?>> unaryMethods();

    /** Starts a definition with the unary methods in it. */
    default ServerServiceDefinition.Builder define(String serviceName) {
        ServerServiceDefinition.Builder definition = ServerServiceDefinition.builder(serviceName);
        unaryMethods().forEach(method -> definition.addMethod(method.bind()));
        return definition;
    }

    static CompletableFuture<Empty> empty(CompletableFuture<?> done) {
        return done.thenApply(result -> Empty.getDefaultInstance());
    }
}

package dev.serai.server.api;

import com.google.protobuf.Empty;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A service of Pub/Sub v1, whose unary methods both gRPC and REST call. */
interface PubsubService {

    List<UnaryMethod<?, ?>> unaryMethods();

    static CompletableFuture<Empty> empty(CompletableFuture<?> done) {
        return done.thenApply(result -> Empty.getDefaultInstance());
    }
}

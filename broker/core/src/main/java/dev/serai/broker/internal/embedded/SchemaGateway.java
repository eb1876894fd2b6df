package dev.serai.broker.internal.embedded;

import dev.serai.broker.internal.catalog.CatalogSchemas;
import dev.serai.broker.internal.catalog.SchemaCatalog;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The way to the engine's {@link SchemaCatalog}. */
record SchemaGateway(Gateway gateway) implements CatalogSchemas.Access {

    @Override
    public <T> CompletableFuture<T> read(Function<SchemaCatalog, T> reader) {
        return gateway.read(engine -> reader.apply(engine.catalog().schemas()));
    }

    @Override
    public <T extends @Nullable Object> CompletableFuture<T> change(Function<SchemaCatalog, T> action) {
        return gateway.change(() -> {}, engine -> action.apply(engine.catalog().schemas()));
    }
}

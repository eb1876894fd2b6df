package dev.serai.testkit;

import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * A test, or the time around the tests of a class, in which Quarkus and Spring start their applications. A Camel context
 * that starts on a scope's thread gets that scope's broker.
 */
@SuppressWarnings("deprecation") // JUnit closes an AutoCloseable only from 5.13 on, and Spring Boot 3 has an older one.
final class Scope implements AutoCloseable, ExtensionContext.Store.CloseableResource {

    private static final ThreadLocal<@Nullable Scope> CURRENT = new InheritableThreadLocal<>();

    private final PubsubTest settings;
    private final @Nullable Long seed;
    private final @Nullable Scope outer = CURRENT.get();
    private @Nullable Bench bench;
    private volatile boolean closed;

    private Scope(PubsubTest settings, @Nullable Long seed) {
        this.settings = settings;
        this.seed = seed;
    }

    /** Opens a scope on this thread, with chaos if there is a seed. */
    static Scope enter(PubsubTest settings, @Nullable Long seed) {
        Scope scope = new Scope(settings, seed);
        CURRENT.set(scope);
        return scope;
    }

    static Optional<Bench> currentBench() {
        // A pooled thread may outlive the scope that it inherited.
        return Optional.ofNullable(CURRENT.get()).filter(scope -> !scope.closed).map(Scope::bench);
    }

    @Nullable
    Long seed() {
        return seed;
    }

    synchronized Bench bench() {
        if (bench == null) {
            bench = new Bench(settings, seed == null ? null : new Dice(seed));
        }
        return bench;
    }

    /** Lets a test adopt the applications that have started in this scope. */
    synchronized void releaseBench() {
        if (bench != null) {
            bench.release();
            bench = null;
        }
    }

    @Override
    public void close() {
        closed = true;
        CURRENT.set(outer);
        releaseBench();
    }
}

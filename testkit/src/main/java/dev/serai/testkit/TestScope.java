package dev.serai.testkit;

import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * The lifetime of a {@link TestBroker}: one test, or the time before and after the tests of a class, in which Quarkus
 * and Spring start their applications. A Camel context that starts on a scope's thread gets that scope's broker.
 */
@SuppressWarnings("deprecation") // JUnit closes an AutoCloseable only from 5.13 on, and Spring Boot 3 has an older one.
final class TestScope implements AutoCloseable, ExtensionContext.Store.CloseableResource {

    private static final ThreadLocal<@Nullable TestScope> CURRENT = new InheritableThreadLocal<>();

    private final PubsubTest settings;
    private final @Nullable Long seed;
    private final @Nullable TestScope outer = CURRENT.get();
    private @Nullable TestBroker testBroker;
    private volatile boolean closed;

    private TestScope(PubsubTest settings, @Nullable Long seed) {
        this.settings = settings;
        this.seed = seed;
    }

    /** Opens a scope on this thread, with chaos if there is a seed. */
    static TestScope enter(PubsubTest settings, @Nullable Long seed) {
        TestScope scope = new TestScope(settings, seed);
        CURRENT.set(scope);
        return scope;
    }

    static Optional<TestBroker> currentBroker() {
        // A pooled thread may outlive the scope that it inherited.
        return Optional.ofNullable(CURRENT.get()).filter(scope -> !scope.closed).map(TestScope::testBroker);
    }

    @Nullable
    Long seed() {
        return seed;
    }

    synchronized TestBroker testBroker() {
        if (testBroker == null) {
            testBroker = new TestBroker(settings, seed == null ? null : new ChaosRandom(seed));
        }
        return testBroker;
    }

    /** Lets a test take over the contexts that have started in this scope. */
    synchronized void releaseBroker() {
        if (testBroker != null) {
            testBroker.release();
            testBroker = null;
        }
    }

    @Override
    public void close() {
        closed = true;
        CURRENT.set(outer);
        releaseBroker();
    }
}

package dev.serai.remote.admin;

import com.google.common.base.Ticker;
import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import dev.serai.broker.BrokerClock;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/**
 * Keeps the result of an administrative call, or its failure, for a few seconds, by the name of the resource. Google
 * allows a whole project only a hundred such calls a second.
 */
public final class AdminCallCache<T> {

    public static final Duration TIME_TO_LIVE = Duration.ofSeconds(5);

    private final LoadingCache<String, CompletableFuture<T>> results;

    public AdminCallCache(BrokerClock clock, Function<String, CompletableFuture<T>> call) {
        results = CacheBuilder.newBuilder()
                .expireAfterWrite(TIME_TO_LIVE)
                .ticker(new Ticker() {
                    @Override
                    public long read() {
                        return TimeUnit.MILLISECONDS.toNanos(clock.elapsedMillis());
                    }
                })
                .build(CacheLoader.from(call::apply));
    }

    public CompletableFuture<T> get(String name) {
        return results.getUnchecked(name);
    }

    public void clear() {
        results.invalidateAll();
    }
}

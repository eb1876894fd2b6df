package dev.serai.remote;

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
 * Shares an administrative call's answer, or its failure, among all who ask about one resource within a few seconds.
 * Google allows a whole project a hundred such calls a second.
 */
final class RecentAnswers<T> {

    static final Duration KEPT = Duration.ofSeconds(5);

    private final LoadingCache<String, CompletableFuture<T>> answers;

    RecentAnswers(BrokerClock clock, Function<String, CompletableFuture<T>> call) {
        answers = CacheBuilder.newBuilder()
                .expireAfterWrite(KEPT)
                .ticker(new Ticker() {
                    @Override
                    public long read() {
                        return TimeUnit.MILLISECONDS.toNanos(clock.elapsedMillis());
                    }
                })
                .build(CacheLoader.from(call::apply));
    }

    CompletableFuture<T> get(String name) {
        return answers.getUnchecked(name);
    }

    void forget() {
        answers.invalidateAll();
    }
}

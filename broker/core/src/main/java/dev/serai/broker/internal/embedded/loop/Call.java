package dev.serai.broker.internal.embedded.loop;

import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.concurrent.Callbacks;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A command with an answer, which is held back until the commit and then given on a callback thread. */
class Call<T extends @Nullable Object> implements Command {

    private final CompletableFuture<T> answer = new CompletableFuture<>();
    private final Callbacks callbacks;
    private final Function<Engine, T> action;

    @Nullable
    T result;

    @Nullable
    BrokerException failure;

    /** The action refuses by throwing {@link BrokerException}, before it has changed anything. */
    Call(Callbacks callbacks, Function<Engine, T> action) {
        this.callbacks = callbacks;
        this.action = action;
    }

    /** A call that acts only after the commit, and so sees the effect of everything that came before it. */
    static <T> Call<T> afterCommit(Callbacks callbacks, Function<Engine, T> action) {
        return new Call<>(callbacks, action) {
            @Override
            public void apply(Engine engine) {}

            @Override
            public void committed(Engine engine) {
                // Earlier answers need not wait for a long read.
                callbacks.wake();
                super.apply(engine);
                super.committed(engine);
            }
        };
    }

    CompletableFuture<T> answer() {
        return answer;
    }

    @Override
    public void apply(Engine engine) {
        try {
            result = action.apply(engine);
        } catch (BrokerException refusal) {
            failure = refusal;
        }
    }

    @Override
    public void committed(Engine engine) {
        callbacks.addWithoutWaking(this::reply);
    }

    @Override
    public void aborted(BrokerException why) {
        failure = why;
        callbacks.execute(this::reply);
    }

    /** Runs the caller's callbacks. */
    void reply() {
        if (failure == null) {
            answer.complete(result);
        } else {
            answer.completeExceptionally(failure);
        }
    }
}

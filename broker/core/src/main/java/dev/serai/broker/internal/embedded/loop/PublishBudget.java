package dev.serai.broker.internal.embedded.loop;

import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.concurrent.Callbacks;
import dev.serai.broker.internal.memory.Backpressure;
import dev.serai.broker.internal.memory.MemoryBudget;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Makes each publish hold a {@link Backpressure.Permit} until it has been written and answered. */
final class PublishBudget {

    private final Backpressure backpressure;
    private final Callbacks callbacks;

    private final GroupCommitWindow commitWindow;

    PublishBudget(MemoryBudget budget, Callbacks callbacks, GroupCommitWindow commitWindow) {
        backpressure = new Backpressure(budget);
        this.commitWindow = commitWindow;
        this.callbacks = callbacks;
    }

    /** Waits for a permit, and returns a call that gives it back as it ends. */
    <T extends @Nullable Object> Call<T> admit(long size, Function<Engine, T> publish) {
        Backpressure.Permit permit = backpressure.admit(size);
        commitWindow.arrived();
        return new Call<>(callbacks, publish) {
            @Override
            public void apply(Engine engine) {
                commitWindow.applied();
                super.apply(engine);
            }

            @Override
            public void committed(Engine engine) {
                super.committed(engine);
                permit.written();
            }

            @Override
            public void aborted(BrokerException why) {
                super.aborted(why);
                permit.written();
            }

            @Override
            void reply() {
                super.reply();
                permit.answered();
            }
        };
    }
}

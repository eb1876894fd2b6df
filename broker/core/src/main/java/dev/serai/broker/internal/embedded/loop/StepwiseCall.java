package dev.serai.broker.internal.embedded.loop;

import static java.util.Objects.requireNonNull;

import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.concurrent.Callbacks;
import dev.serai.broker.internal.embedded.admin.StepwiseJob;
import java.util.function.Function;

/** A call that starts a {@link StepwiseJob}, and is applied in every round until that has ended. */
final class StepwiseCall<J extends StepwiseJob> extends Call<J> {

    private boolean finished;

    StepwiseCall(Callbacks callbacks, Function<Engine, J> start) {
        super(callbacks, start);
    }

    @Override
    public void apply(Engine engine) {
        if (result == null) {
            super.apply(engine);
        }
        try {
            finished = failure != null || engine.jobs().advance(requireNonNull(result));
        } catch (BrokerException refusal) {
            failure = refusal;
            finished = true;
        }
    }

    @Override
    public boolean isFinished() {
        return finished;
    }
}

package dev.serai.routes.bridge;

import dev.serai.broker.StateStore;
import java.time.Duration;
import java.util.Optional;

/** Says when this process may run a bridge's sessions. */
interface Turns {

    /** For a bridge that has no rival. */
    record Always(StateStore state) implements Turns {
        @Override
        public Optional<StateStore> await(StopSignal stop, Runnable whenLost) {
            return Optional.of(state);
        }

        @Override
        public boolean isHeld() {
            return true;
        }

        @Override
        public void backOff(StopSignal stop, Duration duration) throws InterruptedException {
            stop.pause(duration);
        }

        @Override
        public void giveUp() {}
    }

    /**
     * Waits for a turn, unless the last is still held, and returns the state to write through during it.
     *
     * @return empty if the signal came first
     */
    Optional<StateStore> await(StopSignal stop, Runnable whenLost);

    /** Whether the last turn goes on. */
    boolean isHeld();

    /** Waits after a failure, but not past the end of a turn that goes to another process. */
    void backOff(StopSignal stop, Duration duration) throws InterruptedException;

    /** Lets another process take over, and waits for no further turn. */
    void giveUp();
}

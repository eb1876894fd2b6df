package dev.serai.routes.bridge;

import dev.serai.broker.StateStore;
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

    /** Lets another process take over, and waits for no further turn. */
    void giveUp();
}

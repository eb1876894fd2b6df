package dev.serai.broker.internal.embedded.loop;

import dev.serai.broker.BrokerException;

/** Work for the engine's thread. In the end exactly one of {@link #committed} and {@link #aborted} returns. */
interface Command {

    /** Changes the engine's state, as part of the next commit. */
    void apply(Engine engine);

    /** Whether {@link #apply} has done its work. If not, it is applied again in the next round, before newer commands. */
    default boolean isFinished() {
        return true;
    }

    /** That commit has been written. */
    default void committed(Engine engine) {}

    /** The command was not applied, or the fate of its commit is unknown. Any thread may call this. */
    default void aborted(BrokerException why) {}
}

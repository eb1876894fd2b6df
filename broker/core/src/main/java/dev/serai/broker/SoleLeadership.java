package dev.serai.broker;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The {@link Leadership} of a process that shares its state with no other, and so needs no election. */
final class SoleLeadership implements Leadership {

    private final StateStore state;
    private final CompletableFuture<@Nullable Void> ended = new CompletableFuture<>();

    SoleLeadership(StateStore state) {
        this.state = state;
    }

    @Override
    public StateStore state() {
        return state;
    }

    @Override
    public CompletableFuture<Void> ended() {
        return ended.copy();
    }

    @Override
    public void close() {
        ended.complete(null);
    }
}

package dev.serai.kafka.concurrent;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/**
 * Passes items to a handler in batches, in order and on one thread at a time. A batch is all that was added while the
 * last was handled. The handler must not throw.
 */
public final class Batcher<T> {

    private final Executor threads;
    private final Consumer<List<T>> handler;
    private List<T> waiting = new ArrayList<>();
    private boolean working;

    public Batcher(Executor threads, Consumer<List<T>> handler) {
        this.threads = threads;
        this.handler = handler;
    }

    public synchronized void add(T item) {
        waiting.add(item);
        if (!working) {
            working = true;
            threads.execute(this::work);
        }
    }

    private void work() {
        for (List<T> batch = take(); !batch.isEmpty(); batch = take()) {
            handler.accept(batch);
        }
    }

    private synchronized List<T> take() {
        List<T> batch = waiting;
        waiting = new ArrayList<>();
        working = !batch.isEmpty();
        return batch;
    }
}

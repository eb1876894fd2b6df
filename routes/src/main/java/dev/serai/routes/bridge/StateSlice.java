package dev.serai.routes.bridge;

import static dev.serai.broker.BrokerException.await;

import com.google.protobuf.ByteString;
import dev.serai.broker.StateStore;
import java.util.List;
import java.util.Optional;

/** The keys of a broker's state that begin with {@code slice}, read without that beginning. */
record StateSlice(StateStore state, String slice) implements CheckpointReader {

    static StateSlice checkpointsOf(StateStore state, String bridge, String source) {
        return new StateSlice(state, Destination.checkpoints(bridge, source));
    }

    @Override
    public Optional<ByteString> get(String key) {
        return await(state.get(slice + key));
    }

    @Override
    public List<StateStore.Entry> list(String prefix, String after, int max) {
        return await(state.list(slice + prefix, after.isEmpty() ? "" : slice + after, max)).stream()
                .map(entry -> new StateStore.Entry(entry.key().substring(slice.length()), entry.value()))
                .toList();
    }
}

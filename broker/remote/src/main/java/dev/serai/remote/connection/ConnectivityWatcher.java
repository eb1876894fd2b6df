package dev.serai.remote.connection;

import dev.serai.broker.admin.BrokerHealth;
import io.grpc.ConnectivityState;
import io.grpc.ManagedChannel;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a channel connected, and reports whether the server can be reached. */
final class ConnectivityWatcher {

    private static final Logger LOG = LoggerFactory.getLogger(ConnectivityWatcher.class);

    private static final Duration RECONNECT_INTERVAL = Duration.ofMillis(500);

    private final BrokerAddress address;
    private final ManagedChannel channel;

    /** Completes when an attempt to connect fails, and is replaced by a new future when one succeeds. */
    private volatile CompletableFuture<Boolean> unreachable = new CompletableFuture<>();

    private final AtomicLong connections = new AtomicLong();

    private ConnectivityWatcher(BrokerAddress address, ManagedChannel channel) {
        this.address = address;
        this.channel = channel;
    }

    static ConnectivityWatcher watch(
            BrokerAddress address, ManagedChannel channel, BiConsumer<Runnable, Duration> scheduleRepeatedly) {
        ConnectivityWatcher watcher = new ConnectivityWatcher(address, channel);
        watcher.onStateChange();
        scheduleRepeatedly.accept(watcher::reconnectIfUnreachable, RECONNECT_INTERVAL);
        return watcher;
    }

    /** Servers replace healthy connections now and then, so a reconnection is no fault unless it fails. */
    BrokerHealth health() {
        if (channel.getState(false) == ConnectivityState.READY || (connections.get() > 0 && !unreachable.isDone())) {
            return new BrokerHealth(BrokerHealth.State.UP, "Connected to " + address + ".");
        }
        return new BrokerHealth(
                BrokerHealth.State.DOWN,
                "The broker at " + address + (unreachable.isDone() ? " cannot be reached." : " has not answered yet."));
    }

    long connections() {
        return connections.get();
    }

    CompletableFuture<?> whenUnreachable() {
        return channel.getState(false) == ConnectivityState.READY && unreachable.isDone()
                ? new CompletableFuture<>()
                : unreachable;
    }

    /** Without this, gRPC's backoff between attempts would grow to two minutes. */
    private void reconnectIfUnreachable() {
        if (unreachable.isDone()) {
            channel.resetConnectBackoff();
        }
    }

    private void onStateChange() {
        ConnectivityState state = channel.getState(true);
        if (state == ConnectivityState.READY) {
            connections.incrementAndGet();
            if (unreachable.isDone()) {
                unreachable = new CompletableFuture<>();
                LOG.info("The broker at {} can be reached now.", address);
            }
        } else if (state == ConnectivityState.TRANSIENT_FAILURE && unreachable.complete(true)) {
            LOG.warn(
                    "The broker at {} cannot be reached. Consumers wait for it, and other calls fail after {} s.",
                    address,
                    address.timeout().toSeconds());
        }
        if (state != ConnectivityState.SHUTDOWN) {
            channel.notifyWhenStateChanged(state, this::onStateChange);
        }
    }
}

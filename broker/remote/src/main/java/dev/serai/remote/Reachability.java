package dev.serai.remote;

import dev.serai.broker.admin.BrokerHealth;
import io.grpc.ConnectivityState;
import io.grpc.ManagedChannel;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a channel connected, and says whether it is. */
final class Reachability {

    private static final Logger LOG = LoggerFactory.getLogger(Reachability.class);

    private static final long RECONNECT_MILLIS = 500;

    private final Address address;
    private final ManagedChannel channel;

    /** Complete for as long as the last attempt to connect has failed. */
    private volatile CompletableFuture<Boolean> lost = new CompletableFuture<>();

    private volatile boolean everConnected;

    private Reachability(Address address, ManagedChannel channel) {
        this.address = address;
        this.channel = channel;
    }

    static Reachability watch(Address address, ManagedChannel channel, ScheduledExecutorService timer) {
        Reachability reachability = new Reachability(address, channel);
        reachability.follow();
        var unused = timer.scheduleWithFixedDelay(
                reachability::hurry, RECONNECT_MILLIS, RECONNECT_MILLIS, TimeUnit.MILLISECONDS);
        return reachability;
    }

    /** Servers replace healthy connections now and then, so a reconnection is no fault unless it fails. */
    BrokerHealth health() {
        if (channel.getState(false) == ConnectivityState.READY || (everConnected && !lost.isDone())) {
            return new BrokerHealth(BrokerHealth.State.UP, "Connected to " + address + ".");
        }
        return new BrokerHealth(
                BrokerHealth.State.DOWN,
                "The broker at " + address + (lost.isDone() ? " cannot be reached." : " has not answered yet."));
    }

    CompletableFuture<?> whenLost() {
        return channel.getState(false) == ConnectivityState.READY && lost.isDone() ? new CompletableFuture<>() : lost;
    }

    /** Left to itself, gRPC would come to wait two minutes between attempts. */
    private void hurry() {
        if (lost.isDone()) {
            channel.resetConnectBackoff();
        }
    }

    private void follow() {
        ConnectivityState state = channel.getState(true);
        if (state == ConnectivityState.READY) {
            everConnected = true;
            if (lost.isDone()) {
                lost = new CompletableFuture<>();
                LOG.info("The broker at {} can be reached now.", address);
            }
        } else if (state == ConnectivityState.TRANSIENT_FAILURE && lost.complete(true)) {
            LOG.warn(
                    "The broker at {} cannot be reached. Consumers wait for it, and other calls fail after {} s.",
                    address,
                    address.timeout().toSeconds());
        }
        if (state != ConnectivityState.SHUTDOWN) {
            channel.notifyWhenStateChanged(state, this::follow);
        }
    }
}

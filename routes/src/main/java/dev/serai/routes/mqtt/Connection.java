package dev.serai.routes.mqtt;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import com.hivemq.client.mqtt.MqttClient;
import com.hivemq.client.mqtt.MqttClientBuilder;
import com.hivemq.client.mqtt.MqttVersion;
import com.hivemq.client.mqtt.mqtt3.exceptions.Mqtt3ConnAckException;
import com.hivemq.client.mqtt.mqtt5.exceptions.Mqtt5ConnAckException;
import com.hivemq.client.mqtt.mqtt5.exceptions.Mqtt5DisconnectException;
import com.hivemq.client.mqtt.mqtt5.message.connect.connack.Mqtt5ConnAckReasonCode;
import com.hivemq.client.mqtt.mqtt5.message.disconnect.Mqtt5DisconnectReasonCode;
import dev.serai.routes.bridge.Intake;
import io.reactivex.Completable;
import io.reactivex.Single;
import io.reactivex.disposables.CompositeDisposable;
import io.reactivex.schedulers.Schedulers;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.function.IntConsumer;
import java.util.function.Supplier;

/** One network connection. The client never reconnects by itself, so no ack can cross from one to the next. */
final class Connection implements AutoCloseable {

    /** The broker does not speak the protocol version that was tried. */
    static final class WrongVersion extends IOException {

        private static final long serialVersionUID = 1L;

        WrongVersion(String message) {
            super(message);
        }
    }

    /** Long enough for the last acks to leave, and short enough that a dead link does not hold up a stop. */
    private static final long DISCONNECT_MILLIS = 500;

    private final MqttSettings settings;
    private final Inbox inbox = new Inbox();
    private final CompletableFuture<Throwable> ended = new CompletableFuture<>();
    private final Map<String, Integer> identifierByFilter = new ConcurrentHashMap<>();
    private final Protocol protocol;

    /** Each keeps the network thread alive until it is disposed of, even a request that can no longer be answered. */
    private final CompositeDisposable flows = new CompositeDisposable();

    private final CompletableFuture<Protocol.Accepted> connected;

    /** Starts to connect. The network thread gives {@code packetIds} the id of each message that needs an ack. */
    Connection(MqttSettings settings, MqttVersion version, String clientId, Intake intake, IntConsumer packetIds)
            throws IOException {
        this.settings = settings;
        ThreadFactory threads = new ThreadFactoryBuilder()
                .setNameFormat("serai-bridge-" + intake.bridge() + "-mqtt")
                .setDaemon(true)
                .build();
        MqttClientBuilder builder = MqttClient.builder()
                .identifier(clientId)
                .serverHost(settings.server().getHost())
                .serverPort(settings.server().getPort())
                .sslConfig(settings.tls() == null ? null : settings.tls().load())
                .addConnectedListener(context -> LenientDecoder.install(context.getClientConfig()))
                .addConnectedListener(context ->
                        new IdentifierHandler(identifierByFilter, packetIds).install(context.getClientConfig()))
                .addDisconnectedListener(context -> ended.complete(context.getCause()))
                // A full inbox blocks the network thread, so that thread is this connection's alone.
                .executorConfig()
                .nettyExecutor(work -> threads.newThread(work).start())
                .nettyThreads(1)
                .applicationScheduler(Schedulers.from(Runnable::run))
                .applyExecutorConfig();
        protocol = version == MqttVersion.MQTT_5_0
                ? new Protocol.Five(builder, settings)
                : new Protocol.Three(builder, settings);
        // The client acks and drops what nobody is listening for, and the backlog comes right behind the CONNACK.
        flows.add(protocol.arrivals().subscribe(arrival -> take(arrival, intake), ended::complete));
        connected = protocol.connect();
        var unused = ended.thenRun(inbox::close);
        intake.onStop(inbox::close);
    }

    Protocol.Accepted awaitAccepted() throws IOException, InterruptedException {
        try {
            return connected.get();
        } catch (ExecutionException e) {
            if (e.getCause() instanceof Mqtt5ConnAckException refusal) {
                Mqtt5ConnAckReasonCode code = refusal.getMqttMessage().getReasonCode();
                throw code == Mqtt5ConnAckReasonCode.UNSUPPORTED_PROTOCOL_VERSION
                        ? new WrongVersion(refused(code))
                        : new IOException(refused(code));
            }
            if (e.getCause() instanceof Mqtt3ConnAckException refusal) {
                throw new IOException(refused(refusal.getMqttMessage().getReturnCode()));
            }
            throw new IOException("Cannot connect to " + settings, e);
        }
    }

    /** Makes some subscriptions and ends others. When that is done, or has failed, {@link #receive} returns. */
    CompletableFuture<Void> resubscribe(SubscriptionPlan plan, Collection<String> obsolete) {
        identifierByFilter.putAll(plan.identifiers());
        List<Completable> requests = new ArrayList<>();
        // In this order, a topic that both match is never without a subscription.
        plan.texts().forEach(filter -> requests.add(subscribe(filter)));
        obsolete.forEach(filter -> requests.add(protocol.unsubscribe(filter)));
        CompletableFuture<Void> all = new CompletableFuture<>();
        flows.add(Completable.concat(requests).subscribe(() -> all.complete(null), all::completeExceptionally));
        var unused = all.whenComplete((done, failure) -> inbox.wake());
        return all;
    }

    /** Waits for arrivals, of which there may be none. */
    List<Arrival> receive() throws IOException, InterruptedException {
        List<Arrival> arrivals = inbox.takeAll();
        Throwable cause = ended.getNow(null);
        // What came before the end is worth storing, though it cannot be acked: the broker may have lost its copy.
        if (cause == null || !arrivals.isEmpty()) {
            return arrivals;
        }
        String lost = "Lost the connection to " + settings;
        if (cause instanceof Mqtt5DisconnectException sent) {
            Mqtt5DisconnectReasonCode code = sent.getMqttMessage().getReasonCode();
            throw new IOException(lost + " (" + code + ")", cause);
        }
        throw new IOException(lost, cause);
    }

    /** How many messages have come since {@link #receive} returned, and need an ack. */
    int unackedSinceReceive() {
        return inbox.unacked();
    }

    /** Whether it has stopped reading, so that more may be in flight than have come. */
    boolean isFull() {
        return inbox.isFull();
    }

    @Override
    public void close() {
        inbox.close();
        var unusedDisconnect = connected.thenCompose(accepted -> protocol.disconnect());
        // If the flows ended before the connection, the client would ack what still arrives.
        ended.thenRun(flows::dispose)
                .copy()
                .completeOnTimeout(null, DISCONNECT_MILLIS, TimeUnit.MILLISECONDS)
                .join();
    }

    private Completable subscribe(String filter) {
        return protocol.subscribe(filter)
                .onErrorResumeNext(failure ->
                        Single.error(new IOException("Cannot subscribe to '" + filter + "' on " + settings, failure)))
                .flatMapCompletable(atLeastOnce -> atLeastOnce
                        ? Completable.complete()
                        : Completable.error(new IOException(
                                "For '" + filter + "', " + settings + " grants only QoS 0, which loses messages.")));
    }

    /** Must not throw: that would end the flow, and the client would ack all that follows. */
    private void take(Supplier<Arrival> arrival, Intake intake) {
        try {
            inbox.put(StandIn.unwrap(arrival.get(), settings.credentials()));
        } catch (InterruptedException | RuntimeException | Error e) {
            intake.fail(e);
        }
    }

    private String refused(Enum<?> code) {
        return "Cannot connect to " + settings + ": it answers " + code + ".";
    }
}

package dev.serai.routes.mqtt;

import com.google.common.base.Splitter;
import com.google.protobuf.ByteString;
import com.hivemq.client.mqtt.MqttVersion;
import dev.serai.routes.bridge.Batch;
import dev.serai.routes.bridge.CheckpointReader;
import dev.serai.routes.bridge.Intake;
import dev.serai.routes.bridge.Lane;
import dev.serai.routes.bridge.Source;
import java.io.IOException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads a persistent MQTT session, and acks each message once it is durable. The broker's queue is the checkpoint. */
final class MqttSource implements Source {

    static final String CLIENT_ID = "clientId";

    /** Every filter that the broker's session may hold. It is absent until there has been a session. */
    private static final String FILTERS = "filters";

    /** MQTT allows it in no filter. */
    private static final String SEPARATOR = "\0";

    private final MqttIdentity identity;
    private final MqttSettings settings;
    private final Replays replays = new Replays();

    MqttSource(MqttIdentity identity) {
        this.identity = identity;
        this.settings = identity.settings();
    }

    /** Every filter that a bridge's session may hold; none until it has had a session. */
    static List<String> filtersIn(CheckpointReader checkpoints) {
        return checkpoints
                .get(FILTERS)
                .map(stored -> Splitter.on(SEPARATOR).splitToList(stored.toStringUtf8()))
                .orElse(List.of());
    }

    @Override
    public void read(Intake intake) throws IOException, InterruptedException {
        Lane lane = intake.newLane();
        String clientId = settings.clientId() != null ? settings.clientId() : ownClientId(intake, lane);
        try {
            read(intake, lane, clientId, Objects.requireNonNullElse(settings.version(), MqttVersion.MQTT_5_0));
        } catch (Connection.WrongVersion e) {
            if (settings.version() != null) {
                throw e;
            }
            read(intake, lane, clientId, MqttVersion.MQTT_3_1_1);
        }
    }

    private void read(Intake intake, Lane lane, String clientId, MqttVersion version)
            throws IOException, InterruptedException {
        Set<String> obsolete = new LinkedHashSet<>(filtersIn(intake));
        boolean hadSession = !obsolete.isEmpty();
        settings.filters().forEach(obsolete::remove);

        try (Connection connection = new Connection(settings, version, clientId, intake)) {
            Batch opening = new Batch();
            boolean present = connection.awaitAccepted();
            identity.checkSession(intake, lane, clientId, present);
            if (!present && hadSession) {
                opening.reportGap("There is no session for the client '" + clientId + "' on " + settings
                        + " any more, so what was sent while the bridge was away is lost.");
            }
            opening.put(FILTERS, join(Stream.concat(obsolete.stream(), settings.filters().stream())));
            store(lane, opening);

            // The answer may be behind a backlog, so the reading cannot wait for it.
            CompletableFuture<Void> subscribing = connection.resubscribe(obsolete, settings.filters());
            boolean subscribed = false;
            while (!intake.isStopping()) {
                forward(connection.receive(), intake, lane);
                if (!subscribed && subscribing.isDone()) {
                    subscribing.join();
                    subscribed = true;
                    Batch batch = new Batch();
                    batch.put(FILTERS, join(settings.filters().stream()));
                    store(lane, batch);
                    intake.connected();
                }
            }
        }
    }

    private void forward(List<Arrival> arrivals, Intake intake, Lane lane) throws InterruptedException {
        Batch batch = new Batch();
        Runnable remember = replays.addNew(arrivals, batch, intake);
        store(lane, batch);
        remember.run();
        arrivals.forEach(arrival -> arrival.ack().run());
    }

    /** A name alone would have two installations with one serai.yaml take each other's session, and its messages. */
    private static String ownClientId(Intake intake, Lane lane) throws InterruptedException {
        Optional<ByteString> stored = intake.get(CLIENT_ID);
        if (stored.isPresent()) {
            return stored.get().toStringUtf8();
        }
        String clientId =
                "serai-" + intake.bridge() + "-" + UUID.randomUUID().toString().substring(0, 8);
        Batch batch = new Batch();
        batch.put(CLIENT_ID, ByteString.copyFromUtf8(clientId));
        store(lane, batch);
        return clientId;
    }

    static void store(Lane lane, Batch batch) throws InterruptedException {
        var unused = lane.submit(batch);
        lane.flush();
    }

    private static ByteString join(Stream<String> filters) {
        return ByteString.copyFromUtf8(filters.collect(Collectors.joining(SEPARATOR)));
    }
}

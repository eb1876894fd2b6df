package dev.serai.routes.bridge;

import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PubsubMessage;
import java.time.Duration;
import java.util.List;
import org.apache.camel.CamelContext;

/**
 * A source for testing the core. It runs the {@link Source} that the test has bound in Camel's registry, or else counts
 * from 0 up to {@code total}.
 */
public final class ScriptedSourceType implements SourceType {

    static final String SETTINGS = "settingsGiven";

    @Override
    public String name() {
        return "scripted";
    }

    @Override
    public List<String> keys() {
        return List.of(
                "total",
                "value",
                "password",
                "needs",
                CredentialFilter.ALLOWED_HEADERS,
                Settings.OPTIONS,
                Settings.START_FROM);
    }

    @Override
    public List<Library> libraries(Settings settings) {
        return settings.find("needs").stream()
                .map(needs -> new Library("com.example:client", needs.text()))
                .toList();
    }

    @Override
    public Source create(Settings settings, CamelContext camel) {
        camel.getRegistry().bind(SETTINGS, settings);
        Source script = camel.getRegistry().findSingleByType(Source.class);
        return script != null ? script : counter(settings.get("total").number(0, 1_000_000));
    }

    static Source counter(long total) {
        return intake -> {
            long next = intake.get("next")
                    .map(stored -> Long.parseLong(stored.toStringUtf8()))
                    .orElse(0L);
            intake.connected();
            Lane lane = intake.newLane();
            while (next < total && !intake.isStopping()) {
                Batch batch = new Batch();
                for (long end = Math.min(total, next + 5); next < end; next++) {
                    add(batch, Long.toString(next));
                }
                batch.put("next", ByteString.copyFromUtf8(Long.toString(next)));
                var unused = lane.submit(batch);
            }
            intake.pause(Duration.ofDays(1));
        };
    }

    static void add(Batch batch, String text) {
        ByteString data = ByteString.copyFromUtf8(text);
        batch.add(
                text,
                PubsubMessage.newBuilder().setData(data).setOrderingKey("key"),
                () -> new Original(data, List.of()));
    }
}

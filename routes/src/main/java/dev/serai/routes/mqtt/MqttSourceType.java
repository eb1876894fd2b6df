package dev.serai.routes.mqtt;

import dev.serai.routes.bridge.CredentialFilter;
import dev.serai.routes.bridge.Settings;
import dev.serai.routes.bridge.Source;
import dev.serai.routes.bridge.SourceIdentity;
import dev.serai.routes.bridge.SourceType;
import java.util.List;
import org.apache.camel.CamelContext;

/** {@code from: {mqtt: …}}, and the template {@code mqtt-to-pubsub}. */
public final class MqttSourceType implements SourceType {

    /** Creates the type. */
    public MqttSourceType() {}

    @Override
    public String name() {
        return "mqtt";
    }

    @Override
    public List<String> keys() {
        return List.of("url", "topic", CredentialFilter.ALLOWED_HEADERS, Settings.OPTIONS);
    }

    @Override
    public List<Library> libraries(Settings settings) {
        return List.of(new Library("com.hivemq:hivemq-mqtt-client", "com.hivemq.client.mqtt.MqttClient"));
    }

    @Override
    public Source create(Settings settings, CamelContext camel) {
        return new MqttSource(MqttIdentity.of(settings));
    }

    @Override
    public SourceIdentity identity(Settings settings, CamelContext camel) {
        return MqttIdentity.of(settings);
    }
}

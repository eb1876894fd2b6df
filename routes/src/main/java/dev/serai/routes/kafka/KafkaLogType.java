package dev.serai.routes.kafka;

import dev.serai.routes.bridge.Settings;
import dev.serai.routes.migrate.RecordLog;
import org.apache.camel.CamelContext;

/** Lets a migration read Kafka. */
public final class KafkaLogType implements RecordLog.Type {

    /** For {@link java.util.ServiceLoader}. */
    public KafkaLogType() {}

    @Override
    public String name() {
        return "kafka";
    }

    @Override
    public RecordLog open(Settings settings, CamelContext camel) throws InterruptedException {
        return KafkaLog.open(settings, camel);
    }
}

package dev.serai.routes.kinesis;

import dev.serai.routes.bridge.Settings;
import dev.serai.routes.migrate.RecordLog;
import org.apache.camel.CamelContext;

/** Lets a migration read Kinesis. */
public final class KinesisLogType implements RecordLog.Type {

    /** For {@link java.util.ServiceLoader}. */
    public KinesisLogType() {}

    @Override
    public String name() {
        return "kinesis";
    }

    @Override
    public RecordLog open(Settings settings, CamelContext camel) {
        return KinesisLog.open(settings);
    }
}

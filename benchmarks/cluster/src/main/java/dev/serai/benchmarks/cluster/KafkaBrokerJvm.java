package dev.serai.benchmarks.cluster;

import dev.serai.benchmarks.ChildJvms;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.List;
import java.util.Properties;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.metadata.storage.Formatter;
import org.apache.kafka.server.common.MetadataVersion;

/**
 * The main class of one Kafka broker and controller, in a JVM that can be killed. It answers once it is up, and ends
 * when its input ends.
 */
public final class KafkaBrokerJvm {

    private static final String CLUSTER_ID = new Uuid(2027, 8).toString();

    private KafkaBrokerJvm() {}

    /** Takes Kafka's settings, each as {@code NAME=VALUE}. */
    public static void main(String[] arguments) {
        try {
            Properties settings = new Properties();
            for (String setting : arguments) {
                int equals = setting.indexOf('=');
                settings.put(setting.substring(0, equals), setting.substring(equals + 1));
            }
            format(settings);
            new KafkaRaftServer(KafkaConfig.fromProps(settings), Time.SYSTEM).startup();
            ChildJvms.answer(true);
            System.in.transferTo(OutputStream.nullOutputStream());
        } catch (Throwable e) {
            ChildJvms.exitWith(e);
        }
        Runtime.getRuntime().halt(0);
    }

    private static void format(Properties settings) throws Exception {
        String directory = settings.getProperty("log.dirs");
        new Formatter()
                .setPrintStream(new PrintStream(OutputStream.nullOutputStream()))
                .setClusterId(CLUSTER_ID)
                .setNodeId(Integer.parseInt(settings.getProperty("node.id")))
                .setControllerListenerName(settings.getProperty("controller.listener.names"))
                .setDirectories(List.of(directory))
                .setMetadataLogDirectory(directory)
                .setReleaseVersion(MetadataVersion.LATEST_PRODUCTION)
                .setIgnoreFormatted(true)
                .run();
    }
}

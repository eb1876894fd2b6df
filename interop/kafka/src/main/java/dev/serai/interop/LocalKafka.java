package dev.serai.interop;

import java.util.List;
import java.util.Map;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.apache.kafka.common.test.KafkaClusterTestKit;
import org.apache.kafka.common.test.TestKitNodes;

/** A Kafka cluster of one node, in this JVM. */
public final class LocalKafka {

    /** Held here, or the levels would be collected with their loggers. */
    private static final List<Logger> NOISY = Stream.of("kafka", "org.apache.kafka", "state.change.logger")
            .map(Logger::getLogger)
            .toList();

    private LocalKafka() {}

    /** Starts one with these broker settings besides its own, for the caller to close. */
    public static KafkaClusterTestKit start(Map<String, String> settings) throws Exception {
        NOISY.forEach(logger -> logger.setLevel(Level.SEVERE));
        KafkaClusterTestKit.Builder builder = new KafkaClusterTestKit.Builder(new TestKitNodes.Builder()
                .setCombined(true)
                .setNumControllerNodes(1)
                .setNumBrokerNodes(1)
                .build());
        for (String topic : List.of("offsets.topic", "transaction.state.log")) {
            builder.setConfigProp(topic + ".num.partitions", "1").setConfigProp(topic + ".replication.factor", "1");
        }
        builder.setConfigProp("transaction.state.log.min.isr", "1")
                .setConfigProp("group.initial.rebalance.delay.ms", "0")
                // A deleted topic frees its disk at once.
                .setConfigProp("log.segment.delete.delay.ms", "0");
        settings.forEach(builder::setConfigProp);
        KafkaClusterTestKit kafka = builder.build();
        kafka.format();
        kafka.startup();
        kafka.waitForReadyBrokers();
        return kafka;
    }
}

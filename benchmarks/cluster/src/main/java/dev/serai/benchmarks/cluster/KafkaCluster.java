package dev.serai.benchmarks.cluster;

import dev.serai.benchmarks.ChildJvms;
import dev.serai.benchmarks.ChildJvms.Child;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;

/** A Kafka cluster on loopback, with a process for each broker. Its failover times are Kafka's defaults. */
public final class KafkaCluster {

    private final ChildJvms jvms;
    private final int size;
    private final IntFunction<List<String>> jvmOptions;
    private final List<String> addresses;
    private final List<Child> brokers = new ArrayList<>();

    /** Starts the brokers, which are numbered from zero, and waits for them. They end with {@code jvms}. */
    public KafkaCluster(ChildJvms jvms, int size, IntFunction<List<String>> jvmOptions)
            throws IOException, InterruptedException {
        this.jvms = jvms;
        this.size = size;
        this.jvmOptions = jvmOptions;
        addresses = freeAddresses(2 * size);
        for (int id = 0; id < size; id++) {
            brokers.add(launch(id));
        }
        for (Child broker : brokers) {
            broker.awaitAnswer(Boolean.class);
        }
    }

    public String servers() {
        return String.join(",", addresses.subList(0, size));
    }

    Admin admin() {
        return Admin.create(Map.of("bootstrap.servers", servers()));
    }

    /** The broker that leads a topic's first partition. */
    public int leaderOf(String topic) throws InterruptedException, ExecutionException {
        try (Admin admin = admin()) {
            var described = admin.describeTopics(List.of(topic)).allTopicNames().get();
            return described
                    .values()
                    .iterator()
                    .next()
                    .partitions()
                    .get(0)
                    .leader()
                    .id();
        }
    }

    /** The broker that is also the active controller. */
    public int controller() throws InterruptedException, ExecutionException {
        try (Admin admin = admin()) {
            return admin.describeMetadataQuorum().quorumInfo().get().leaderId();
        }
    }

    /** Deletes every topic but Kafka's own. */
    public void deleteTopics() throws InterruptedException, ExecutionException {
        try (Admin admin = admin()) {
            admin.deleteTopics(admin.listTopics().names().get()).all().get();
        }
    }

    public void kill(int id) {
        brokers.get(id).process().destroyForcibly().onExit().join();
    }

    /** Starts a killed broker on its old data, and waits until it is up. */
    public void restart(int id) throws IOException, InterruptedException {
        brokers.set(id, launch(id));
        brokers.get(id).awaitAnswer(Boolean.class);
    }

    private Child launch(int id) throws IOException {
        String voters = IntStream.range(0, size)
                .mapToObj(voter -> voter + "@" + addresses.get(size + voter))
                .collect(Collectors.joining(","));
        return jvms.start(
                "768m",
                jvmOptions.apply(id),
                Map.of(),
                KafkaBrokerJvm.class,
                "node.id=" + id,
                "process.roles=broker,controller",
                "listeners=PLAINTEXT://" + addresses.get(id) + ",CONTROLLER://" + addresses.get(size + id),
                "controller.listener.names=CONTROLLER",
                "controller.quorum.voters=" + voters,
                "log.dirs=" + jvms.directory().resolve("kafka-" + id),
                "offsets.topic.num.partitions=" + size,
                "offsets.topic.replication.factor=" + size,
                "transaction.state.log.num.partitions=" + size,
                "transaction.state.log.replication.factor=" + size,
                "transaction.state.log.min.isr=" + (size / 2 + 1),
                // These only shorten the time between runs, and free the disk.
                "group.initial.rebalance.delay.ms=500",
                "log.segment.delete.delay.ms=0");
    }

    /** All are held at once, so that no port is given twice. */
    private static List<String> freeAddresses(int count) throws IOException {
        if (count == 0) {
            return new ArrayList<>();
        }
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            List<String> addresses = freeAddresses(count - 1);
            addresses.add(free.getInetAddress().getHostAddress() + ":" + free.getLocalPort());
            return addresses;
        }
    }
}

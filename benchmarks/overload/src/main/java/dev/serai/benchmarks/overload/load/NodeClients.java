package dev.serai.benchmarks.overload.load;

import static com.google.common.base.Preconditions.checkState;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.collect.Lists;
import com.google.common.io.Resources;
import dev.serai.benchmarks.Payloads;
import dev.serai.benchmarks.overload.client.Clients;
import dev.serai.benchmarks.overload.client.Messages;
import dev.serai.benchmarks.overload.client.Parallel;
import dev.serai.benchmarks.overload.client.Receipts;
import dev.serai.benchmarks.overload.client.TopicClient;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Google's Node client, with its default settings, on many subscriptions that owe the same messages. */
final class NodeClients implements Load {
    /** The client opens five streams for each, all on one connection, and the app allows a connection 1,000 calls. */
    private static final int SUBSCRIPTIONS_PER_PROCESS = 100;

    private final Clients clients;
    private final Size size;
    private final List<Receipts> subscriptions = new ArrayList<>();

    NodeClients(Clients clients, Size size) {
        this.clients = clients;
        this.size = size;
    }

    @Override
    public void prepare() throws Exception {
        TopicClient topic = clients.topic("node", Messages.ofLength(Payloads.SIZE));
        topic.create();
        subscriptions.addAll(topic.subscribe("node", size.count()));
        topic.publish(size.messages());
    }

    @Override
    public void run() throws Exception {
        List<List<Receipts>> groups = Lists.partition(subscriptions, SUBSCRIPTIONS_PER_PROCESS);
        Parallel.run(groups.size(), index -> consume(groups.get(index)));
    }

    /** Each line of the script's output has the index of a subscription, and then the numbers that it has received. */
    private void consume(List<Receipts> group) throws IOException, InterruptedException {
        Process node = launch(group);
        clients.onClose(node::destroyForcibly);
        try (BufferedReader output = node.inputReader(UTF_8)) {
            for (String line = output.readLine(); line != null; line = output.readLine()) {
                checkState(line.startsWith("received "), "The Node client printed: %s", line);
                int[] fields = Splitter.on(' ')
                        .splitToStream(line)
                        .skip(1)
                        .mapToInt(Integer::parseInt)
                        .toArray();
                Arrays.stream(fields).skip(1).forEach(group.get(fields[0])::add);
            }
        }
        checkState(node.waitFor() == 0, "The Node client ended with status %s", node.exitValue());
    }

    private Process launch(List<Receipts> group) throws IOException {
        Path modules = Path.of("../interop/node_modules").toAbsolutePath().normalize();
        checkState(Files.isDirectory(modules), "Run 'npm install' in %s", modules.getParent());
        String script = Resources.toString(Resources.getResource(NodeClients.class, "subscribers.js"), UTF_8);
        List<String> command =
                new ArrayList<>(List.of("node", "--no-warnings", "--eval", script, Integer.toString(size.messages())));
        group.forEach(receipts -> command.add(receipts.subscription()));
        ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
        builder.environment().put("NODE_PATH", modules.toString());
        builder.environment().put("PUBSUB_EMULATOR_HOST", Clients.HOST + ":" + clients.port());
        builder.environment().put("METADATA_SERVER_DETECTION", "none");
        return builder.start();
    }
}

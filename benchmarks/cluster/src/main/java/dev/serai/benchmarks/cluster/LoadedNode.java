package dev.serai.benchmarks.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.benchmarks.ChildJvms;
import dev.serai.benchmarks.torture.history.History;
import dev.serai.benchmarks.torture.load.Consumer;
import dev.serai.benchmarks.torture.load.Lane;
import dev.serai.benchmarks.torture.load.Loop;
import dev.serai.benchmarks.torture.load.Messages;
import dev.serai.benchmarks.torture.load.Publisher;
import dev.serai.broker.Broker;
import dev.serai.broker.Brokers;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;

/**
 * A node that publishes the torture's load and consumes its lanes. It answers once it has subscribed. At a line of input
 * it stops publishing, takes up the late lane, and answers with how many publishes failed in a way that has no name.
 */
public final class LoadedNode {

    record Setup(String broker, String history, String name, long seed) {}

    private static final int LARGEST_MESSAGE_BYTES = 20_000;
    private static final long MILLIS_BETWEEN_BATCHES = 60;
    private static final int UNANSWERED_BATCHES = 1_000;

    private final Setup setup;
    private final History history;
    private final Broker broker;

    private LoadedNode(Setup setup) throws IOException {
        this.setup = setup;
        history = new History(Path.of(setup.history()));
        broker = Brokers.open(setup.broker());
    }

    /** Reads a {@link Setup} from its input. */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> ChildJvms.die(failure));
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        new LoadedNode(new Gson().fromJson(input.readLine(), Setup.class)).serve(input);
        Runtime.getRuntime().halt(0);
    }

    private void serve(BufferedReader input) throws IOException, InterruptedException {
        Stream.of(Lane.values()).filter(lane -> lane != Lane.LATE).forEach(this::consume);
        Publisher publisher = new Publisher(broker, history);
        Messages messages = new Messages(setup.name(), setup.seed(), LARGEST_MESSAGE_BYTES);
        Semaphore room = new Semaphore(UNANSWERED_BATCHES);
        Loop publishing = new Loop("publisher", () -> {
            room.acquire();
            var unused =
                    publisher.publish(withOwnKeys(messages.nextBatch(true))).thenRun(room::release);
            Thread.sleep(MILLIS_BETWEEN_BATCHES);
        });
        ChildJvms.answer(true);

        if (input.readLine() != null) {
            publishing.close();
            room.acquire(UNANSWERED_BATCHES);
            consume(Lane.LATE);
            ChildJvms.answer(publisher.unclear());
            input.readLine();
        }
    }

    private void consume(Lane lane) {
        Consumer consumer =
                new Consumer(broker, lane, history, setup.seed() + lane.id().hashCode());
        new Loop(lane.id(), () -> consumer.consume(Duration.ofSeconds(1)));
    }

    /** A key's order is that of one node's calls. Any node may come to consume it. */
    private List<PubsubMessage> withOwnKeys(List<PubsubMessage> batch) {
        return batch.stream()
                .map(message -> message.getOrderingKey().isEmpty()
                        ? message
                        : message.toBuilder()
                                .setOrderingKey(setup.name() + "-" + message.getOrderingKey())
                                .build())
                .toList();
    }
}

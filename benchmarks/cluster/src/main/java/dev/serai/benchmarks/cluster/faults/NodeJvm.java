package dev.serai.benchmarks.cluster.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.benchmarks.ChildJvms;
import dev.serai.benchmarks.torture.history.History;
import dev.serai.benchmarks.torture.load.LoadMessages;
import dev.serai.benchmarks.torture.load.LoadSubscription;
import dev.serai.benchmarks.torture.load.RecordingConsumer;
import dev.serai.benchmarks.torture.load.RecordingPublisher;
import dev.serai.benchmarks.torture.load.RepeatingThread;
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
 * The main class of one node, which publishes the torture's load and consumes its subscriptions. It answers once it has
 * subscribed. At a line of input it stops publishing, starts to consume {@link LoadSubscription#LATE}, and answers with
 * how many messages failed to publish for an unexpected reason.
 */
public final class NodeJvm {

    record Setup(String broker, String history, String name, long seed) {}

    private static final int LARGEST_MESSAGE_BYTES = 20_000;
    private static final long MILLIS_BETWEEN_BATCHES = 60;
    private static final int UNANSWERED_BATCHES = 1_000;

    private final Setup setup;
    private final History history;
    private final Broker broker;

    private NodeJvm(Setup setup) throws IOException {
        this.setup = setup;
        history = new History(Path.of(setup.history()));
        broker = Brokers.open(setup.broker());
    }

    /** Reads a {@link Setup} from its input. */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> ChildJvms.exitWith(failure));
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        new NodeJvm(new Gson().fromJson(input.readLine(), Setup.class)).serve(input);
        Runtime.getRuntime().halt(0);
    }

    private void serve(BufferedReader input) throws IOException, InterruptedException {
        Stream.of(LoadSubscription.values())
                .filter(subscription -> subscription != LoadSubscription.LATE)
                .forEach(this::consume);
        RecordingPublisher publisher = new RecordingPublisher(broker, history);
        LoadMessages messages = new LoadMessages(setup.name(), setup.seed(), LARGEST_MESSAGE_BYTES);
        Semaphore permits = new Semaphore(UNANSWERED_BATCHES);
        RepeatingThread publishing = new RepeatingThread("publisher", () -> {
            permits.acquire();
            var unused =
                    publisher.publish(withOwnKeys(messages.nextBatch(true))).thenRun(permits::release);
            Thread.sleep(MILLIS_BETWEEN_BATCHES);
        });
        ChildJvms.answer(true);

        if (input.readLine() != null) {
            publishing.close();
            permits.acquire(UNANSWERED_BATCHES);
            consume(LoadSubscription.LATE);
            ChildJvms.answer(publisher.unexpectedFailures());
            input.readLine();
        }
    }

    private void consume(LoadSubscription subscription) {
        RecordingConsumer consumer = new RecordingConsumer(
                broker, subscription, history, setup.seed() + subscription.id().hashCode());
        new RepeatingThread(subscription.id(), () -> consumer.consume(Duration.ofSeconds(1)));
    }

    /** Gives the batch keys that no other node uses, since order is defined only within one publisher. */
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

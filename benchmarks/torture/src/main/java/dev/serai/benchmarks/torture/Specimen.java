package dev.serai.benchmarks.torture;

import static com.google.common.io.RecursiveDeleteOption.ALLOW_INSECURE;
import static dev.serai.broker.BrokerException.await;

import com.google.common.io.MoreFiles;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import com.google.rpc.Code;
import dev.serai.benchmarks.torture.history.Checker;
import dev.serai.benchmarks.torture.history.History;
import dev.serai.benchmarks.torture.load.Consumer;
import dev.serai.benchmarks.torture.load.Lane;
import dev.serai.benchmarks.torture.load.Messages;
import dev.serai.benchmarks.torture.load.Publisher;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Brokers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;

/** A small data directory with messages in table files and in its log, of which copies are damaged and opened. */
final class Specimen {

    /** How a broker took to a damaged copy. */
    enum Outcome {
        /** It delivered everything. */
        INTACT,
        /** It would not open, at a second try either. */
        REFUSED,
        /** It opened, and told a consumer of the damage. */
        STOPPED,
        /** It broke a promise without a word. */
        SILENT,
        /** It neither finished nor told a consumer why. */
        STUCK
    }

    private static final int PATIENCE_SECONDS = 30;

    private final Rig rig;
    private final Path copy;
    private final long confirmedLogBytes;

    /** With {@code unanswered}, the log ends in a publish that nobody heard the answer to. */
    Specimen(Rig rig, boolean unanswered) throws IOException {
        this.rig = rig;
        copy = rig.folder.resolve("copy");
        rig.createLanes(Subscription.Builder::clearRetryPolicy);
        Messages messages = new Messages("specimen", rig.random.nextLong(), 300);
        // Each opening moves the log of the one before into table files.
        publish(messages, 10, 20).close();
        // So many chunks that their headers fill more blocks than an opening needs to read.
        publish(messages, 400, 1).close();
        try (Broker broker = publish(messages, 40, 20)) {
            confirmedLogBytes = Files.size(Collections.max(files(rig.data, ".log")));
            if (unanswered) {
                Messages large = new Messages("unanswered", rig.random.nextLong(), 10_000);
                List<PubsubMessage> last = Stream.generate(() -> large.nextBatch(false))
                        .limit(8)
                        .flatMap(List::stream)
                        .toList();
                rig.history.add(last.stream().map(Messages::publishing).toList());
                await(broker.publish(Lane.TOPIC, last));
            }
        }
    }

    private Broker publish(Messages messages, int batches, int maxMessages) {
        Broker broker = Brokers.open("file:" + rig.data);
        Publisher publisher = new Publisher(broker, rig.history);
        for (int i = 0; i < batches; i++) {
            publisher
                    .publish(
                            messages.nextBatch(true).stream().limit(maxMessages).toList())
                    .join();
        }
        return broker;
    }

    /** Where in the log the last, unanswered publish starts. */
    long confirmedLogBytes() {
        return confirmedLogBytes;
    }

    /** Makes a fresh copy, and returns those of its store's files that have this in their name. */
    List<Path> copy(String part) throws IOException {
        if (Files.exists(copy)) {
            MoreFiles.deleteRecursively(copy, ALLOW_INSECURE);
        }
        for (Path path : MoreFiles.fileTraverser().breadthFirst(rig.data)) {
            Files.copy(path, copy.resolve(rig.data.relativize(path)));
        }
        Files.copy(rig.historyFile, copy.resolve("history.tsv"));
        return files(copy, part);
    }

    /** Opens the copy, and consumes all that it has. */
    Outcome open() throws InterruptedException {
        FutureTask<Outcome> trial = new FutureTask<>(this::openAndJudge);
        Thread thread = new Thread(trial, "trial");
        thread.setDaemon(true);
        thread.start();
        try {
            return trial.get(PATIENCE_SECONDS, TimeUnit.SECONDS);
        } catch (TimeoutException e) {
            trial.cancel(true);
            return Outcome.STUCK;
        } catch (ExecutionException e) {
            throw new Failure("The damaged copy failed without a clear reason: " + e.getCause());
        }
    }

    private Outcome openAndJudge() throws IOException, InterruptedException {
        Path historyFile = copy.resolve("history.tsv");
        // A supervisor would restart it, and a first try must not have cleared the evidence away.
        for (int tries = 0; tries < 2; tries++) {
            try (History history = new History(historyFile);
                    Broker broker = Brokers.open("file:" + copy)) {
                drain(broker, history);
                return Checker.check(historyFile).violations().isEmpty() ? Outcome.INTACT : Outcome.SILENT;
            } catch (BrokerException e) {
                boolean failedInUse = e.code() == Code.UNAVAILABLE
                        && String.valueOf(e.getMessage()).contains("checksum");
                if (e.code() == Code.DATA_LOSS || failedInUse) {
                    return Outcome.STOPPED;
                }
                if (e.code() != Code.FAILED_PRECONDITION) {
                    throw e;
                }
            }
        }
        return Outcome.REFUSED;
    }

    private static void drain(Broker broker, History history) throws InterruptedException {
        for (Lane lane : Lane.values()) {
            Consumer consumer = new Consumer(broker, lane, history, 1);
            while (await(broker.subscriptionStatus(lane.subscription())).backlogMessages() > 0) {
                consumer.consume(Duration.ofMillis(5));
            }
        }
    }

    private static List<Path> files(Path data, String part) throws IOException {
        return MoreFiles.listFiles(data.resolve("store")).stream()
                .filter(file -> file.getFileName().toString().contains(part))
                .sorted()
                .toList();
    }
}

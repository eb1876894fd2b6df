package dev.serai.benchmarks.torture.cases;

import static com.google.common.io.RecursiveDeleteOption.ALLOW_INSECURE;
import static dev.serai.broker.BrokerException.await;

import com.google.common.io.MoreFiles;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import com.google.rpc.Code;
import dev.serai.benchmarks.torture.fixture.CaseFailure;
import dev.serai.benchmarks.torture.fixture.CaseFixture;
import dev.serai.benchmarks.torture.history.History;
import dev.serai.benchmarks.torture.history.HistoryChecker;
import dev.serai.benchmarks.torture.load.LoadMessages;
import dev.serai.benchmarks.torture.load.LoadSubscription;
import dev.serai.benchmarks.torture.load.RecordingConsumer;
import dev.serai.benchmarks.torture.load.RecordingPublisher;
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

/** A small data directory with messages in its table files and in its log. Copies of it are damaged and then opened. */
final class SampleStore {

    /** What a broker did with a damaged copy. */
    enum Outcome {
        /** It delivered everything. */
        INTACT,
        /** It refused to open, twice. */
        REFUSED,
        /** It opened, and told a consumer of the damage. */
        STOPPED,
        /** It broke a guarantee, and reported nothing. */
        SILENT,
        /** It neither finished nor told a consumer why. */
        STUCK
    }

    private static final int TIMEOUT_SECONDS = 30;

    private final CaseFixture fixture;
    private final Path copy;
    private final long confirmedLogBytes;

    /** Fills the directory. With {@code unanswered}, the log ends in a publish that the history has no answer to. */
    SampleStore(CaseFixture fixture, boolean unanswered) throws IOException {
        this.fixture = fixture;
        copy = fixture.folder().resolve("copy");
        fixture.createSubscriptions(Subscription.Builder::clearRetryPolicy);
        LoadMessages messages = new LoadMessages("specimen", fixture.random().nextLong(), 300);
        // Each opening moves the log of the one before into table files.
        publish(messages, 10, 20).close();
        // So many chunks that their headers fill more blocks than an opening needs to read.
        publish(messages, 400, 1).close();
        try (Broker broker = publish(messages, 40, 20)) {
            confirmedLogBytes = Files.size(Collections.max(files(fixture.data(), ".log")));
            if (unanswered) {
                LoadMessages large =
                        new LoadMessages("unanswered", fixture.random().nextLong(), 10_000);
                List<PubsubMessage> last = Stream.generate(() -> large.nextBatch(false))
                        .limit(8)
                        .flatMap(List::stream)
                        .toList();
                fixture.history()
                        .add(last.stream().map(LoadMessages::publishing).toList());
                await(broker.publish(LoadSubscription.TOPIC, last));
            }
        }
    }

    private Broker publish(LoadMessages messages, int batches, int maxMessages) {
        Broker broker = Brokers.open("file:" + fixture.data());
        RecordingPublisher publisher = new RecordingPublisher(broker, fixture.history());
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
        for (Path path : MoreFiles.fileTraverser().breadthFirst(fixture.data())) {
            Files.copy(path, copy.resolve(fixture.data().relativize(path)));
        }
        Files.copy(fixture.historyFile(), copy.resolve("history.tsv"));
        return files(copy, part);
    }

    /** Opens the copy, and consumes all that it has. */
    Outcome open() throws InterruptedException {
        FutureTask<Outcome> trial = new FutureTask<>(this::openAndCheck);
        Thread thread = new Thread(trial, "trial");
        thread.setDaemon(true);
        thread.start();
        try {
            return trial.get(TIMEOUT_SECONDS, TimeUnit.SECONDS);
        } catch (TimeoutException e) {
            trial.cancel(true);
            return Outcome.STUCK;
        } catch (ExecutionException e) {
            throw new CaseFailure("The damaged copy failed without a clear reason: " + e.getCause());
        }
    }

    private Outcome openAndCheck() throws IOException, InterruptedException {
        Path historyFile = copy.resolve("history.tsv");
        // A supervisor would restart it, and a first try must not have cleared the evidence away.
        for (int tries = 0; tries < 2; tries++) {
            try (History history = new History(historyFile);
                    Broker broker = Brokers.open("file:" + copy)) {
                drain(broker, history);
                return HistoryChecker.check(historyFile).violations().isEmpty() ? Outcome.INTACT : Outcome.SILENT;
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
        for (LoadSubscription subscription : LoadSubscription.values()) {
            RecordingConsumer consumer = new RecordingConsumer(broker, subscription, history, 1);
            while (await(broker.subscriptionStatus(subscription.fullName())).backlogMessages() > 0) {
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

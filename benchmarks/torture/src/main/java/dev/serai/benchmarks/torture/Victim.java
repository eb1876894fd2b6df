package dev.serai.benchmarks.torture;

import static dev.serai.broker.BrokerException.await;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import dev.serai.benchmarks.torture.history.History;
import dev.serai.benchmarks.torture.load.Consumer;
import dev.serai.benchmarks.torture.load.Lane;
import dev.serai.benchmarks.torture.load.Loop;
import dev.serai.benchmarks.torture.load.Messages;
import dev.serai.benchmarks.torture.load.Publisher;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Brokers;
import dev.serai.broker.admin.BrokerHealth;
import dev.serai.server.grpc.GrpcServer;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * The process that is harmed: a broker with its server, a publisher and consumers. It takes an {@link Order} on each
 * line of its input, answers each with a {@link Report}, and dies when its input ends.
 */
public final class Victim {

    /** What it starts with. */
    record Setup(String data, String history, String name, long seed, long clockOffsetMillis) {}

    /** What it is to do from now on. Consumers, once started, go on. */
    record Order(boolean publish, List<Lane> consume, long clockOffsetMillis) {}

    /**
     * How it is.
     *
     * @param backlog what is unacked on all lanes, or -1 while the broker cannot tell
     * @param unclear messages whose publish failed in a way that the guarantees do not name
     */
    record Report(int port, BrokerHealth.State health, long confirmed, long refused, long unclear, long backlog) {}

    static final Gson JSON = new Gson();

    private final Setup setup;
    private final History history;
    private final Broker broker;
    private final Publisher publisher;
    private final List<Lane> consumed = new ArrayList<>();
    private volatile long clockOffsetMillis;
    private volatile boolean publishing;

    private Victim(Setup setup) throws IOException {
        this.setup = setup;
        clockOffsetMillis = setup.clockOffsetMillis();
        history = new History(Path.of(setup.history()));
        broker = Brokers.open("file:" + setup.data(), new MovableClock());
        publisher = new Publisher(broker, history);
    }

    /** Takes a {@link Setup} as JSON. */
    public static void main(String[] arguments) throws IOException {
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> {
            failure.printStackTrace();
            Runtime.getRuntime().halt(1);
        });
        new Victim(JSON.fromJson(arguments[0], Setup.class)).serve();
        Runtime.getRuntime().halt(0);
    }

    private void serve() throws IOException {
        if (await(broker.listTopics(Broker.ALL_PROJECTS)).isEmpty()) {
            Lane.createAll(broker, history, UnaryOperator.identity());
        }
        int port = GrpcServer.start(broker, "127.0.0.1", 0).port();
        Messages messages = new Messages(setup.name(), setup.seed(), Messages.LARGE);
        new Loop("publisher", () -> {
            publish(messages);
            Thread.sleep(3);
        });
        BufferedReader orders = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line = orders.readLine(); line != null; line = orders.readLine()) {
            obey(JSON.fromJson(line, Order.class));
            System.out.println(JSON.toJson(new Report(
                    port,
                    broker.health().state(),
                    publisher.confirmed(),
                    publisher.refused(),
                    publisher.unclear(),
                    backlog())));
        }
    }

    private synchronized void publish(Messages messages) {
        if (publishing) {
            var unused = publisher.publish(messages.nextBatch(true));
        }
    }

    private void obey(Order order) {
        clockOffsetMillis = order.clockOffsetMillis();
        for (Lane lane : order.consume()) {
            if (!consumed.contains(lane) && startConsumer(lane)) {
                consumed.add(lane);
            }
        }
        if (publishing != order.publish()) {
            // No publish may slip in behind a report of an empty backlog.
            synchronized (this) {
                publishing = order.publish();
            }
        }
    }

    /** A broker that is down takes no subscriber, so the next order tries again. */
    private boolean startConsumer(Lane lane) {
        try {
            Consumer consumer =
                    new Consumer(broker, lane, history, setup.seed() + lane.id().hashCode());
            new Loop(lane.id(), () -> consumer.consume(Duration.ofSeconds(1)));
            return true;
        } catch (BrokerException down) {
            return false;
        }
    }

    /** The lane of dead letters is asked last, so one that moves meanwhile is still counted. */
    private long backlog() {
        try {
            return Stream.of(Lane.values())
                    .map(lane -> broker.subscriptionStatus(lane.subscription()))
                    .toList()
                    .stream()
                    .mapToLong(status -> await(status).backlogMessages())
                    .sum();
        } catch (BrokerException down) {
            return -1;
        }
    }

    private final class MovableClock implements BrokerClock {
        @Override
        public long wallMillis() {
            return SYSTEM.wallMillis() + clockOffsetMillis;
        }

        @Override
        public long elapsedMillis() {
            return SYSTEM.elapsedMillis();
        }

        @Override
        public void parkUntil(long elapsedMillis) {
            SYSTEM.parkUntil(elapsedMillis);
        }
    }
}

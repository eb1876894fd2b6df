package dev.serai.camel;

import static dev.serai.broker.BrokerException.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.broker.Broker;
import dev.serai.broker.Brokers;
import dev.serai.broker.Delivery;
import dev.serai.broker.ManualClock;
import dev.serai.camel.testing.RouteTestSupport;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Routes in a JVM that really dies, on the data directory that the component uses by default. */
@Order(1) // Its JVMs run one after another, so the other tests should run meanwhile.
@Timeout(value = 5, unit = TimeUnit.MINUTES)
class ProcessDeathTest extends RouteTestSupport {

    /** A halt runs none of Camel's code, so the run on the newest Camel leaves out the tests with this tag. */
    private static final String ANY_CAMEL = "any-camel";

    private static final String BUSY = BILLING + "&concurrentConsumers=8&maxDeliveryAttempts=5&maximumBackoff=1ms";

    @TempDir
    Path home;

    private Process child;

    @Override
    protected Broker openBroker() {
        // The child keeps real time, and would take messages from the manual clock's day for expired.
        return Brokers.open("file:" + home.resolve("serai-data"), new ManualClock(Instant.now()));
    }

    @BeforeEach
    void subscribeToOrders() {
        subscribe("billing", "orders");
    }

    @AfterEach
    void endChild() throws InterruptedException {
        if (child != null) {
            child.destroyForcibly().waitFor();
        }
    }

    private Process launch(String uri, int workMillis, boolean exitWhenEmpty) throws IOException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.addAll(List.of("-Djava.io.tmpdir=" + home, "-cp", System.getProperty("java.class.path")));
        command.addAll(List.of(ChildApplication.class.getName(), uri, "" + workMillis, "" + exitWhenEmpty));
        child = new ProcessBuilder(command)
                .directory(home.toFile())
                .redirectErrorStream(true)
                .redirectOutput(home.resolve("output.txt").toFile())
                .start();
        return child;
    }

    /** Restarts the child for as long as it halts, and returns how often it did. */
    private int runToTheEnd(String uri, int workMillis) throws Exception {
        int halts = 0;
        while (launch(uri, workMillis, true).waitFor() == ChildApplication.HALTED) {
            assertThat(++halts).isLessThan(12);
        }
        assertThat(child.exitValue())
                .as(Files.readString(home.resolve("output.txt")))
                .isZero();
        broker = openBroker();
        return halts;
    }

    private List<String> done() throws IOException {
        Path file = home.resolve(ChildApplication.DONE);
        return Files.exists(file) ? Files.readAllLines(file) : List.of();
    }

    private static List<String> onTheFirstAttempt(String... bodies) {
        return Arrays.stream(bodies).map(body -> body + " 1").toList();
    }

    @Test
    @Tag(ANY_CAMEL)
    void aMessageThatHaltsTheJvmIsDeadLetteredAndItsNeighboursAreNot() throws Exception {
        String[] neighbours = numbers(30);
        publish(Arrays.copyOfRange(neighbours, 0, 3));
        publish("poison");
        publish(Arrays.copyOfRange(neighbours, 3, 30));
        broker.close();

        assertThat(runToTheEnd(BUSY, 60)).isGreaterThanOrEqualTo(5);

        assertThat(done()).hasSameElementsAs(onTheFirstAttempt(neighbours));
        assertThat(status("billing-dead-kept").backlogMessages()).isEqualTo(1);
        assertThat(takeOne("billing-dead-kept").getData().toStringUtf8()).isEqualTo("poison");
    }

    @Test
    void aMessageThatMakesItsRouteExitTheJvmIsSuspect() throws Exception {
        publish("exits");
        broker.close();

        for (int run = 0; run < 2; run++) {
            assertThat(launch(BILLING, 0, false).waitFor()).isEqualTo(ChildApplication.HALTED);
        }

        broker = openBroker();
        assertThat(take("billing", 1).get(0).isolated()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"delay", "queue", "manual"})
    void aMessageThatOrderlyStopsCutShortIsNotSuspect(String how) throws Exception {
        publish("order");
        for (int run = 0; run < 2; run++) {
            start(r -> {
                switch (how) {
                    case "delay" ->
                        r.from(BILLING)
                                .process(record)
                                .delay(3_600_000)
                                .asyncDelayed()
                                .log("late");
                    case "queue" -> r.from(BILLING).to("seda:unread").process(record);
                    default -> r.from(BILLING + "&ackMode=NONE").process(record);
                }
            });
            next();
            giveUpOnShutdownAtOnce();
            camel.stop();
            broker.close();
            broker = openBroker();
            newContext();
        }

        Delivery third = take("billing", 1).get(0);
        assertThat(third.isolated()).isFalse();
        assertThat(third.attempt()).isOne();
    }

    @Test
    @Tag(ANY_CAMEL)
    void aKeySurvivesAHaltOnlyIfItsMessageWasAcked() throws Exception {
        publish(
                message("first").putAttributes("order", "1"),
                message("halts once").putAttributes("order", "2"));
        broker.close();

        assertThat(runToTheEnd(BILLING + "&deduplicationKey=order", 0)).isEqualTo(1);

        assertThat(done()).isEqualTo(onTheFirstAttempt("first", "halts once"));
        assertThat(status("billing").duplicates()).isEqualTo(1);
    }

    @Test
    @DisabledOnOs(value = OS.WINDOWS, disabledReason = "Windows has no SIGTERM")
    void eachMessageCompletesOnceThroughSigterms() throws Exception {
        publish(numbers(1000));
        broker.close();

        for (int run = 0; run < 2; run++) {
            int before = done().size();
            launch(BUSY, 200, false);
            eventually(() -> done().size() >= Math.min(before + 16, 1000));
            child.destroy();
            child.waitFor();
        }
        runToTheEnd(BUSY, 0);

        assertThat(done()).containsExactlyInAnyOrderElementsOf(onTheFirstAttempt(numbers(1000)));
        assertThat(await(broker.topicStatus(topic("billing-dead"))).published()).isZero();
    }
}

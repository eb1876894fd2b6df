package dev.serai.broker.internal.embedded;

import static dev.serai.broker.BrokerException.await;

import dev.serai.broker.Broker;
import dev.serai.broker.Brokers;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Semaphore;

/** A process that publishes and consumes until it is killed, printing each message as it is confirmed or processed. */
final class LoadProcess {

    static final String CONFIRMED = "+";
    static final String ERRORS = "errors.txt";

    private LoadProcess() {}

    static Process start(Path data, Path scratch) throws IOException {
        return new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-Djava.io.tmpdir=" + scratch,
                        "-cp",
                        System.getProperty("java.class.path"),
                        LoadProcess.class.getName(),
                        data.toString())
                .redirectError(scratch.resolve(ERRORS).toFile())
                .start();
    }

    public static void main(String[] args) throws InterruptedException {
        Broker broker = Brokers.open("file:" + args[0]);
        Subscriber subscriber =
                await(broker.subscribe(BrokerFixture.subscription("billing"), SubscriberOptions.DEFAULTS));
        Semaphore inFlight = new Semaphore(200);
        // The test's end closes the pipe, so this cannot outlive it.
        for (long n = 0; !System.out.checkError(); n++) {
            String text = ProcessHandle.current().pid() + "-" + n;
            inFlight.acquire();
            var unused = broker.publish(
                            BrokerFixture.topic("orders"),
                            List.of(BrokerFixture.message(text).build()))
                    .thenRun(() -> {
                        print(CONFIRMED + text);
                        inFlight.release();
                    });
            // Consumes at half the rate, so that a kill finds messages at every stage.
            for (Delivery delivery : n % 2 == 0 ? subscriber.receive(1, Duration.ZERO) : List.<Delivery>of()) {
                print("-" + BrokerFixture.text(delivery));
                delivery.ack();
            }
        }
    }

    /** One write, so that a kill cannot leave half a line. */
    private static void print(String line) {
        System.out.print(line + "\n");
    }
}

package dev.serai.benchmarks.torture.cases;

import static dev.serai.broker.admin.BrokerHealth.State.DOWN;
import static dev.serai.broker.admin.BrokerHealth.State.UP;

import dev.serai.benchmarks.torture.fixture.BrokerProcess;
import dev.serai.benchmarks.torture.fixture.CaseFixture;
import dev.serai.benchmarks.torture.load.RepeatingThread;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The cases that run the broker on a small tmpfs that fills up. The broker is never restarted. */
public final class FullDisk {

    /** The broker's reserve is 256 MiB. */
    private static final String MOUNT = "mount -t tmpfs -o size=380m,nr_inodes=200 tmpfs \"$0\" && exec \"$@\"";

    private static final String NO_SPACE = "No space left on device";
    private static final long SOME_ROOM = 100 << 20;

    /** Lets the broker try a few times to reopen its store. */
    private static final long FULL_MILLIS = 3_000;

    private FullDisk() {}

    /** The backlog grows until its topic is refused. Draining it must be enough to end that. */
    public static String crossReserve(CaseFixture fixture) throws IOException, InterruptedException {
        try (BrokerProcess broker = start(fixture)) {
            broker.publish();
            broker.await(
                    "a refusal of one topic by a broker that is up",
                    status -> status.refused() > 0
                            && status.health().refusedTopics().size() == 1);
            fixture.note("the backlog is near the reserve");
            broker.drain();
            publishAgain(broker);
        }
        return fixture.assertNoViolation().toString();
    }

    /** Another process takes all free space until the broker's own writes fail, and then frees it in two steps. */
    public static String takeLastByte(CaseFixture fixture) throws IOException, InterruptedException {
        String withNothingFree;
        try (BrokerProcess broker = start(fixture)) {
            broker.publish();
            broker.awaitPublishes(5_000);

            fixture.note("another process fills the disk");
            File filler = new File("/proc/" + broker.pid() + "/root" + fixture.data(), "filler");
            List<File> taken = new ArrayList<>();
            takeAll(filler, taken);
            RepeatingThread filling = new RepeatingThread("filler", () -> {
                takeAll(filler, taken);
                Thread.sleep(1);
            });
            try (filling) {
                withNothingFree = watch(fixture, broker);
            }

            fixture.note("the other process frees less than the reserve");
            taken.forEach(File::delete);
            try (RandomAccessFile file = new RandomAccessFile(filler, "rw")) {
                file.setLength(file.length() - SOME_ROOM);
            }
            broker.drain();

            fixture.note("the other process frees the rest");
            filler.delete();
            publishAgain(broker);
        }
        return withNothingFree + "\n" + fixture.assertNoViolation();
    }

    /** Watches the broker while nothing is free. An ack is a write too, so the backlog need not drain. */
    private static String watch(CaseFixture fixture, BrokerProcess broker) throws InterruptedException {
        broker.await(
                "a failed publish",
                status -> status.refused() > 0 || status.health().state() == DOWN);
        broker.startDraining();
        broker.await(
                "an empty backlog or a failed write", status -> status.backlog() == 0 || fixture.hasLogged(NO_SPACE));
        boolean drained = broker.status().backlog() == 0;
        broker.await("a failed write", status -> fixture.hasLogged(NO_SPACE));
        Thread.sleep(FULL_MILLIS);
        return "with nothing free, the backlog " + (drained ? "drained" : "did not drain") + " before a write failed,"
                + " and the broker was then " + broker.status().health().state();
    }

    private static void publishAgain(BrokerProcess broker) throws InterruptedException {
        broker.await(
                "room for publishes",
                status -> status.health().state() == UP
                        && status.health().refusedTopics().isEmpty());
        broker.publish();
        broker.awaitPublishes(2_000);
        broker.drain();
    }

    /** Starts the broker on a mount in its own namespace, which needs no root and ends with the process. */
    private static BrokerProcess start(CaseFixture fixture) throws IOException {
        return fixture.start(
                List.of(
                        "unshare",
                        "--map-root-user",
                        "--mount",
                        "sh",
                        "-c",
                        MOUNT,
                        fixture.data().toString()),
                Map.of());
    }

    /** Takes every free byte. It takes the inodes too, or the broker could go on with those that its old files free. */
    private static void takeAll(File filler, List<File> taken) {
        try (OutputStream out = new FileOutputStream(filler, true)) {
            byte[] zeros = new byte[1 << 16];
            while (true) {
                out.write(zeros);
            }
        } catch (IOException e) {
            expectNoSpace(e);
        }
        try {
            while (true) {
                taken.add(File.createTempFile("inode", "", filler.getParentFile()));
            }
        } catch (IOException e) {
            expectNoSpace(e);
        }
    }

    private static void expectNoSpace(IOException e) {
        if (!String.valueOf(e.getMessage()).contains(NO_SPACE)) {
            throw new UncheckedIOException(e);
        }
    }
}

package dev.serai.benchmarks.torture;

import static dev.serai.broker.admin.BrokerHealth.State.DOWN;
import static dev.serai.broker.admin.BrokerHealth.State.REFUSING_PUBLISHES;
import static dev.serai.broker.admin.BrokerHealth.State.UP;

import dev.serai.benchmarks.torture.load.Loop;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Runs the broker on a small tmpfs that fills up. It is never restarted. */
final class FullDisk {

    /** The broker's reserve is 256 MiB. */
    private static final String MOUNT = "mount -t tmpfs -o size=380m,nr_inodes=200 tmpfs \"$0\" && exec \"$@\"";

    private static final String NO_SPACE = "No space left on device";
    private static final long SOME_ROOM = 100 << 20;

    /** Lets the broker try a few times to reopen its store. */
    private static final long FULL_MILLIS = 3_000;

    private FullDisk() {}

    /** The backlog grows until publishes are refused. Draining it must be enough to end that. */
    static String crossReserve(Rig rig) throws IOException, InterruptedException {
        try (Life life = start(rig)) {
            life.publish();
            life.await("a refusal", report -> report.refused() > 0 && report.health() == REFUSING_PUBLISHES);
            rig.note("the backlog has reached the reserve");
            life.drain();
            publishAgain(life);
        }
        return rig.cleanVerdict().toString();
    }

    /** Another process takes all that is free, until the broker's own writes fail, and then gives it back in two steps. */
    static String takeLastByte(Rig rig) throws IOException, InterruptedException {
        String withNothingFree;
        try (Life life = start(rig)) {
            life.publish();
            life.awaitPublishes(5_000);

            rig.note("another process fills the disk");
            File filler = new File("/proc/" + life.pid() + "/root" + rig.data, "filler");
            List<File> taken = new ArrayList<>();
            takeAll(filler, taken);
            Loop greed = new Loop("filler", () -> {
                takeAll(filler, taken);
                Thread.sleep(1);
            });
            try (greed) {
                withNothingFree = watch(rig, life);
            }

            rig.note("the other process frees less than the reserve");
            taken.forEach(File::delete);
            try (RandomAccessFile file = new RandomAccessFile(filler, "rw")) {
                file.setLength(file.length() - SOME_ROOM);
            }
            life.drain();

            rig.note("the other process frees the rest");
            filler.delete();
            publishAgain(life);
        }
        return withNothingFree + "\n" + rig.cleanVerdict();
    }

    /** An ack is a write too, so nothing is promised here but that the broker comes to no harm. */
    private static String watch(Rig rig, Life life) throws InterruptedException {
        life.await("a failed publish", report -> report.refused() > 0 || report.health() == DOWN);
        life.startDraining();
        life.await("an empty backlog or a failed write", report -> report.backlog() == 0 || rig.logs(NO_SPACE));
        boolean drained = life.report().backlog() == 0;
        life.await("a failed write", report -> rig.logs(NO_SPACE));
        Thread.sleep(FULL_MILLIS);
        return "with nothing free, the backlog " + (drained ? "drained" : "did not drain") + " before a write failed,"
                + " and the broker was then " + life.report().health();
    }

    private static void publishAgain(Life life) throws InterruptedException {
        life.await("room for publishes", report -> report.health() == UP);
        life.publish();
        life.awaitPublishes(2_000);
        life.drain();
    }

    /** A mount in the victim's own namespace needs no root, and goes when the victim does. */
    private static Life start(Rig rig) throws IOException {
        return rig.start(
                List.of("unshare", "--map-root-user", "--mount", "sh", "-c", MOUNT, rig.data.toString()), Map.of());
    }

    /** Takes the inodes too, or the broker may get by for ever on what its old files give back. */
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

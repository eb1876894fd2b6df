package dev.serai.benchmarks.torture.cases;

import dev.serai.benchmarks.torture.cases.SampleStore.Outcome;
import dev.serai.benchmarks.torture.fixture.CaseFailure;
import dev.serai.benchmarks.torture.fixture.CaseFixture;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.StringJoiner;

/** The cases that damage the store's files at seeded places. */
public final class FileDamage {

    /** RocksDB's logs are blocks of records, whose header is a checksum of 4 bytes, a length of 2 and a type of 1. */
    private static final int BLOCK = 32_768;

    private static final int HEADER = 7;
    private static final int SECTOR = 512;

    private enum Kind {
        ANY_BIT,
        ZEROED_SECTOR,
        CHECKSUM_BIT,
        LENGTH_BIT,
        TYPE_BIT,
        ZEROED_HEADER,
        RANDOM_HEADER
    }

    private FileDamage() {}

    /** Cuts the log within its last write, or leaves zeros in that write's place. The broker must recover. */
    public static String tear(CaseFixture fixture, int trials) throws IOException, InterruptedException {
        SampleStore sample = new SampleStore(fixture, true);
        int start = (int) sample.confirmedLogBytes();
        for (int trial = 0; trial < trials; trial++) {
            Path log = sample.copy(".log").get(0);
            byte[] bytes = Files.readAllBytes(log);
            int end = fixture.random().nextInt(start + 1, trial % 3 == 0 ? start + 2 * HEADER : bytes.length);
            if (trial % 3 == 1) {
                Arrays.fill(bytes, start, end, (byte) 0);
            }
            Files.write(log, Arrays.copyOf(bytes, end));
            Outcome outcome = sample.open();
            CaseFailure.check(outcome == Outcome.INTACT, "Tear " + trial + ", at byte " + end + ": " + outcome);
        }
        return trials + " torn tails, all recovered";
    }

    /** Damages one file at a time. The broker must deliver everything or say that it cannot. */
    public static String corrupt(CaseFixture fixture, int trials) throws IOException, InterruptedException {
        SampleStore sample = new SampleStore(fixture, false);
        StringJoiner results = new StringJoiner("\n");
        boolean failed = false;
        for (String part : List.of(".log", "MANIFEST", ".sst")) {
            Map<Outcome, Integer> outcomes = new EnumMap<>(Outcome.class);
            for (int trial = 0; trial < trials; trial++) {
                List<Path> files = sample.copy(part);
                Path file = files.get(fixture.random().nextInt(files.size()));
                byte[] bytes = Files.readAllBytes(file);
                // A table file has no such headers.
                Kind kind = Kind.values()[trial % (part.equals(".sst") ? 2 : Kind.values().length)];
                int at = apply(
                        kind, bytes, part.equals(".sst") ? List.of(bytes.length) : records(bytes), fixture.random());
                Files.write(file, bytes);
                Outcome outcome = sample.open();
                outcomes.merge(outcome, 1, Integer::sum);
                if (outcome == Outcome.SILENT || outcome == Outcome.STUCK) {
                    failed = true;
                    results.add(
                            outcome + ": " + kind + " at " + at + " of " + bytes.length + " in " + file.getFileName());
                }
                // A broker that is stuck still has the copy open.
                CaseFailure.check(outcome != Outcome.STUCK, results);
            }
            results.add(part + " " + outcomes.toString().toLowerCase(Locale.ROOT));
        }
        CaseFailure.check(!failed, results);
        return results.toString();
    }

    /**
     * Does the damage, and returns its place. The last record only has bits flipped: wiped, it would look like a torn
     * write.
     */
    private static int apply(Kind kind, byte[] bytes, List<Integer> records, SplittableRandom random) {
        int last = records.get(records.size() - 1);
        boolean wipes = kind == Kind.ZEROED_HEADER || kind == Kind.RANDOM_HEADER;
        int choices = records.size() - (wipes ? 1 : 0);
        // Half are among the last few, where damage looks most like a tear.
        int header = records.get(random.nextInt(random.nextBoolean() ? 0 : Math.max(0, choices - 8), choices));
        return switch (kind) {
            case ANY_BIT -> flip(bytes, random.nextInt(bytes.length), random);
            case CHECKSUM_BIT -> flip(bytes, header + random.nextInt(4), random);
            case LENGTH_BIT -> flip(bytes, header + 4 + random.nextInt(2), random);
            case TYPE_BIT -> flip(bytes, header + 6, random);
            case ZEROED_HEADER -> overwrite(bytes, header, new byte[HEADER]);
            case RANDOM_HEADER -> {
                byte[] noise = new byte[HEADER];
                random.nextBytes(noise);
                yield overwrite(bytes, header, noise);
            }
            case ZEROED_SECTOR -> {
                int at = random.nextInt(last) / SECTOR * SECTOR;
                yield overwrite(bytes, at, new byte[Math.min(SECTOR, last - at)]);
            }
        };
    }

    private static int flip(byte[] bytes, int at, SplittableRandom random) {
        return overwrite(bytes, at, new byte[] {(byte) (bytes[at] ^ (1 << random.nextInt(8)))});
    }

    private static int overwrite(byte[] bytes, int at, byte[] with) {
        System.arraycopy(with, 0, bytes, at, with.length);
        return at;
    }

    /** Where the records of an undamaged log start. */
    private static List<Integer> records(byte[] log) {
        ByteBuffer bytes = ByteBuffer.wrap(log).order(ByteOrder.LITTLE_ENDIAN);
        List<Integer> starts = new ArrayList<>();
        for (int at = 0; at < log.length; ) {
            starts.add(at);
            at += HEADER + bytes.getChar(at + 4);
            int left = BLOCK - at % BLOCK;
            at += left < HEADER ? left : 0;
        }
        return starts;
    }
}

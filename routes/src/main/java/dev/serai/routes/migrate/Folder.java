package dev.serai.routes.migrate;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonParseException;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What a migration keeps of one bridge, in {@code migrate/BRIDGE} under the data directory. These are files rather
 * than the broker's state, so that they are the same whether the broker is opened directly or reached by gRPC.
 */
final class Folder {

    /** A group that was cut over, and where it had stopped. */
    record Handover(String group, String subscription, Map<String, Position> next) {}

    private static final Gson JSON = new GsonBuilder().setPrettyPrinting().create();
    private static final String FENCE = "fence.json";
    private static final String HANDOVERS = "cutovers.json";
    private static final String READ_UNTIL = "evidence-read.json";

    private final String bridge;
    private final Path path;

    Folder(Path data, String bridge) {
        this.bridge = bridge;
        this.path = data.resolve("migrate").resolve(bridge);
    }

    Path resolve(String name) {
        return path.resolve(name);
    }

    Optional<Fence> findFence() throws IOException {
        return read(FENCE, Fence.class);
    }

    Fence fence() throws IOException {
        return findFence()
                .orElseThrow(() -> Refusal.of("The bridge '" + bridge + "' has no fence in " + path
                        + ": run 'serai migrate run' first, with the same --data."));
    }

    void store(Fence fence) throws IOException {
        write(FENCE, fence);
    }

    List<Handover> handovers() throws IOException {
        return read(HANDOVERS, Handover[].class).map(List::of).orElse(List.of());
    }

    void store(Handover handover) throws IOException {
        List<Handover> all = new ArrayList<>(handovers());
        all.removeIf(earlier -> earlier.group().equals(handover.group()));
        all.add(handover);
        write(HANDOVERS, all);
    }

    /** For a bridge out, a time such that the evidence holds no older message that is yet to be spooled. */
    Optional<Long> evidenceReadUntil() throws IOException {
        return read(READ_UNTIL, Long.class);
    }

    void storeEvidenceReadUntil(long millis) throws IOException {
        write(READ_UNTIL, millis);
    }

    private <T> Optional<T> read(String name, Class<T> type) throws IOException {
        try {
            return Optional.ofNullable(JSON.fromJson(Files.readString(path.resolve(name)), type));
        } catch (NoSuchFileException e) {
            return Optional.empty();
        } catch (JsonParseException e) {
            throw new BrokerException(Code.DATA_LOSS, path.resolve(name) + " is damaged.", e);
        }
    }

    private void write(String name, Object content) throws IOException {
        Path draft = Files.createDirectories(path).resolve(name + ".new");
        try (FileOutputStream out = new FileOutputStream(draft.toFile())) {
            out.write(JSON.toJson(content).getBytes(UTF_8));
            out.getFD().sync();
        }
        Files.move(draft, path.resolve(name), StandardCopyOption.ATOMIC_MOVE);
    }
}

package dev.serai.benchmarks.peers;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import dev.serai.benchmarks.ChildJvms;
import dev.serai.benchmarks.ScratchDirectory;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Path;
import jdk.jfr.Configuration;
import jdk.jfr.Recording;
import org.jspecify.annotations.Nullable;

/** The main class of a contender's JVM. It runs the trials that its parent sends. */
public final class ContenderJvm {

    /** A trial, and the file for its profile if one is wanted. */
    record Request(Trial trial, @Nullable String profile) {}

    private ContenderJvm() {}

    /** Serves until its input ends or a trial fails. */
    public static void main(String[] args) {
        try (BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8))) {
            for (String line = input.readLine(); line != null; line = input.readLine()) {
                ChildJvms.answer(serve(new Gson().fromJson(line, Request.class)));
            }
        } catch (Throwable e) {
            ChildJvms.exitWith(e);
        }
        Runtime.getRuntime().halt(0);
    }

    private static Trial.Outcome serve(Request request) throws Exception {
        // No run pays for the garbage of the one before.
        System.gc();
        try (ScratchDirectory data = ScratchDirectory.create()) {
            String profile = request.profile();
            if (profile == null) {
                return request.trial().run(data.path());
            }
            try (Recording recording = new Recording(Configuration.getConfiguration("profile"))) {
                recording.start();
                Trial.Outcome outcome = request.trial().run(data.path());
                recording.dump(Path.of(profile));
                return outcome;
            }
        }
    }
}

package dev.serai.app;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The programs of the JDK that runs the tests. */
final class Jdk {

    private Jdk() {}

    static String program(String name) {
        return Path.of(System.getProperty("java.home"), "bin", name).toString();
    }

    /**
     * A {@code java} command with options that shorten the start. Not verifying bytecode saves about a quarter of the
     * app's start; the distribution's tests run the app with verification.
     */
    static List<String> java(String... arguments) {
        List<String> command = new ArrayList<>(List.of(
                program("java"),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-XX:+UnlockDiagnosticVMOptions",
                "-XX:-BytecodeVerificationRemote"));
        command.addAll(List.of(arguments));
        return command;
    }
}

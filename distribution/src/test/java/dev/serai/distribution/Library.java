package dev.serai.distribution;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/** A jar that Maven has resolved for a project. */
record Library(String group, String artifact, String version) {

    /** GROUP:ARTIFACT:jar[:CLASSIFIER]:VERSION:SCOPE */
    private static final Pattern LINE = Pattern.compile("([\\w.-]+):([\\w.-]+):jar(?::[\\w.-]+)?:([\\w.-]+):\\w+");

    /** Reads what {@code mvn dependency:list} wrote. */
    static List<Library> listedIn(Path file) throws IOException {
        return LINE.matcher(Files.readString(file))
                .results()
                .map(line -> new Library(line.group(1), line.group(2), line.group(3)))
                .toList();
    }

    String name() {
        return group + "." + artifact;
    }
}

package dev.serai.broker.internal.yaml;

import com.google.common.io.Files;
import dev.serai.broker.internal.text.Utf8Paths;
import java.io.InputStream;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Where a text file is. It prints as a user would name it. */
sealed interface FileLocation {

    /** The file's text, as {@link TextFiles} reads it. */
    String read();

    /** The file that this one refers to by a path. An absolute path is always on disk. */
    FileLocation resolve(String path);

    record Disk(Path file) implements FileLocation {

        @Override
        public String read() {
            return TextFiles.read(file);
        }

        @Override
        public FileLocation resolve(String path) {
            return new Disk(file.resolveSibling(Utf8Paths.of(path)));
        }

        @Override
        public String toString() {
            return file.toString();
        }
    }

    record ClassPath(String name, Function<String, @Nullable InputStream> resources) implements FileLocation {

        public ClassPath {
            // A jar finds no name that begins with a slash, or holds "..".
            name = Files.simplifyPath("./" + name);
        }

        @Override
        public String read() {
            return TextFiles.read(toString(), () -> {
                InputStream in = resources.apply(name);
                if (in == null) {
                    throw new NoSuchFileException(name);
                }
                return in;
            });
        }

        @Override
        public FileLocation resolve(String path) {
            Path file = Utf8Paths.of(path);
            return file.isAbsolute() ? new Disk(file) : new ClassPath(name + "/../" + path, resources);
        }

        @Override
        public String toString() {
            return "classpath:" + name;
        }
    }
}

package dev.serai.routes.gcs;

import com.google.common.collect.AbstractIterator;
import dev.serai.broker.internal.text.Utf8Paths;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The names of a folder's files, in the order in which a bucket would list them. It follows no link. */
final class FolderWalk extends AbstractIterator<String> {

    /** Hidden files, and what editors, browsers and copying tools write before they rename it. */
    private static final Pattern IGNORED = Pattern.compile(
            "(\\.|~\\$).*|.*(~|\\.(tmp|temp|part|partial|filepart|crdownload|download|swp|inprogress))|#.*#"
                    + "|lost\\+found|Thumbs\\.db|desktop\\.ini",
            Pattern.CASE_INSENSITIVE | Pattern.DOTALL);

    private final Path root;
    private final String prefix;
    private final Consumer<String> warnings;

    /** The names still to visit, in order. A directory's ends with a slash, which sorts it as its files sort. */
    private final Deque<String> pending = new ArrayDeque<>();

    FolderWalk(Path root, String prefix, Consumer<String> warnings) throws IOException {
        this.root = root;
        this.prefix = prefix;
        this.warnings = warnings;
        enter("");
    }

    /** Whether a file or directory of this name is no part of the bucket. */
    static boolean isIgnored(String fileName) {
        return IGNORED.matcher(fileName).matches();
    }

    @Override
    protected @Nullable String computeNext() {
        for (String name = pending.poll(); name != null; name = pending.poll()) {
            if (!name.endsWith("/")) {
                return name;
            }
            try {
                enter(name);
            } catch (NoSuchFileException | NotDirectoryException e) {
                // It was removed after its parent was listed.
            } catch (AccessDeniedException e) {
                warnings.accept("The directory " + root + "/" + name + " may not be read, so it is passed over.");
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return endOfData();
    }

    private void enter(String directory) throws IOException {
        List<String> names = new ArrayList<>();
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(root.resolve(Utf8Paths.of(directory)))) {
            for (Path entry : entries) {
                String fileName = Utf8Paths.fileName(entry);
                if (isIgnored(fileName)) {
                    continue;
                }
                boolean isDirectory = Files.isDirectory(entry, LinkOption.NOFOLLOW_LINKS);
                String name = directory + fileName + (isDirectory ? "/" : "");
                if (!name.startsWith(prefix) && !(isDirectory && prefix.startsWith(name))) {
                    continue;
                }
                if (entry.endsWith(Utf8Paths.of(fileName))) {
                    names.add(name);
                } else {
                    warnings.accept("The name of " + entry.toUri()
                            + " is not UTF-8, as an object's must be, so it is passed over.");
                }
            }
        }
        names.sort(Bucket.NAME_ORDER.reversed());
        names.forEach(pending::push);
    }
}

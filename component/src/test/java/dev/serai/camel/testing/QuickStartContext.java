package dev.serai.camel.testing;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.camel.impl.engine.DefaultClassResolver;
import org.apache.camel.spi.ClassResolver;

/**
 * Camel's default context, except that all instances share their look-ups of service files. Searching the 200 jars of
 * the test class path for those would otherwise take most of the time of a context's start.
 */
final class QuickStartContext extends DefaultCamelContext {

    private static final Map<String, Optional<byte[]>> SERVICE_FILES = new ConcurrentHashMap<>();

    @Override
    protected ClassResolver createClassResolver() {
        return new DefaultClassResolver(this) {
            @Override
            public InputStream loadResourceAsStream(String name) {
                return name.startsWith("META-INF/services/")
                        ? SERVICE_FILES
                                .computeIfAbsent(name, this::read)
                                .map(ByteArrayInputStream::new)
                                .orElse(null)
                        : super.loadResourceAsStream(name);
            }

            private Optional<byte[]> read(String name) {
                try (InputStream file = super.loadResourceAsStream(name)) {
                    return file == null ? Optional.empty() : Optional.of(file.readAllBytes());
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            }
        };
    }
}

package dev.serai.contract;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** The warnings and errors that Serai logs during a test, including those of the tests that run at the same time. */
final class LoggedWarnings extends Handler implements BeforeEachCallback, AfterEachCallback {

    private static final Logger SERAI = Logger.getLogger("dev.serai");

    private final List<String> lines = new CopyOnWriteArrayList<>();

    /** Counts those that contain all of the texts. */
    long count(String... texts) {
        return lines.stream()
                .filter(line -> Stream.of(texts).allMatch(line::contains))
                .count();
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        SERAI.addHandler(this);
    }

    @Override
    public void afterEach(ExtensionContext context) {
        SERAI.removeHandler(this);
    }

    @Override
    public void publish(LogRecord record) {
        if (record.getLevel().intValue() >= Level.WARNING.intValue()) {
            lines.add(record.getMessage());
        }
    }

    @Override
    public void flush() {}

    @Override
    public void close() {}
}

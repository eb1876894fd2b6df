package dev.serai.contract;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** The warnings and errors that Serai logs during a test. */
final class Warnings extends Handler implements BeforeEachCallback, AfterEachCallback {

    private static final Logger SERAI = Logger.getLogger("dev.serai");

    private final List<String> lines = new CopyOnWriteArrayList<>();

    long count(String text) {
        return lines.stream().filter(line -> line.contains(text)).count();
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

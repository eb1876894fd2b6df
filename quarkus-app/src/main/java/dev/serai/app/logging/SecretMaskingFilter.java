package dev.serai.app.logging;

import com.google.common.base.Throwables;
import dev.serai.broker.internal.text.Secrets;
import io.quarkus.logging.LoggingFilter;
import java.util.logging.Filter;
import java.util.logging.Formatter;
import java.util.logging.LogRecord;
import org.jboss.logmanager.ExtLogRecord;
import org.jboss.logmanager.formatters.PatternFormatter;

/** Masks the secrets in every record, whoever logs it. A stack trace is masked too, by becoming part of the message. */
@LoggingFilter(name = "serai")
public final class SecretMaskingFilter implements Filter {

    private static final Formatter FORMATTER = new PatternFormatter("%s");

    @Override
    public boolean isLoggable(LogRecord record) {
        // Quarkus's handlers convert each record to this type before they filter it.
        ExtLogRecord extended = (ExtLogRecord) record;
        String text = FORMATTER.format(extended);
        if (text.startsWith("Error starting CamelContext")) {
            // The command says why in one sentence.
            return false;
        }
        if (record.getThrown() != null) {
            text += System.lineSeparator()
                    + Throwables.getStackTraceAsString(record.getThrown()).stripTrailing();
            record.setThrown(null);
        }
        extended.setMessage(Secrets.mask(text), ExtLogRecord.FormatStyle.NO_FORMAT);
        extended.setParameters(null);
        return true;
    }
}

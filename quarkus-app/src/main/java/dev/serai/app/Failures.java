package dev.serai.app;

import com.google.common.base.CharMatcher;
import com.google.common.base.Throwables;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.text.Secrets;
import java.util.Objects;

/** Finds, in a chain of exceptions, what tells a user what to fix. */
public final class Failures {

    private Failures() {}

    /** The first message that was written for users, or else the root cause. */
    public static String problem(Throwable failure) {
        for (Throwable link : Throwables.getCausalChain(failure)) {
            if (link instanceof BrokerException || link instanceof CommandFailure) {
                return String.valueOf(link.getMessage());
            }
        }
        Throwable root = Throwables.getRootCause(failure);
        boolean explainsItself = root instanceof IllegalArgumentException
                || root.getClass().getName().startsWith("org.apache.camel.");
        return explainsItself ? Objects.toString(root.getMessage(), root.toString()) : root.toString();
    }

    /** What to print, with secrets masked: one line, unless the user asked for the stack trace. */
    static String report(Throwable failure) {
        if (Boolean.getBoolean("serai.trace")) {
            return Secrets.mask(Throwables.getStackTraceAsString(failure));
        }
        return Terminal.escape(CharMatcher.anyOf("\r\n").trimAndCollapseFrom(Secrets.mask(problem(failure)), ' '));
    }
}

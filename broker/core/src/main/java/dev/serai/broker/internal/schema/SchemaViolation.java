package dev.serai.broker.internal.schema;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;

/** Why a definition or a payload is refused, as a clause. It repeats no value of a payload, which may be a secret. */
final class SchemaViolation extends Exception {

    private static final long serialVersionUID = 1L;

    /** The depth to which Protocol Buffers' own parsers go. */
    private static final int MAX_DEPTH = 100;

    private static final int MAX_CHARS = 400;

    SchemaViolation(String reason) {
        // A topic that allows several revisions expects these, so they cost no stack trace.
        super(Ascii.truncate(reason, MAX_CHARS, "..."), null, false, false);
    }

    /** Takes the reason from a library's error about a definition. */
    SchemaViolation(Exception error) {
        this(CharMatcher.whitespace().trimAndCollapseFrom(String.valueOf(error.getMessage()), ' '));
    }

    static void checkDepth(int depth) throws SchemaViolation {
        if (depth > MAX_DEPTH) {
            throw new SchemaViolation("it is nested more than " + MAX_DEPTH + " levels deep");
        }
    }

    String reason() {
        return String.valueOf(getMessage());
    }
}

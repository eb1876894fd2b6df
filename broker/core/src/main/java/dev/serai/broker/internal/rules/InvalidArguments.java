package dev.serai.broker.internal.rules;

import com.google.common.base.Ascii;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;

/** Builds the {@code INVALID_ARGUMENT} errors of this package's checks. */
final class InvalidArguments {

    private static final int MAX_QUOTED_CHARS = 120;

    private InvalidArguments() {}

    static BrokerException invalid(String message) {
        return new BrokerException(Code.INVALID_ARGUMENT, message);
    }

    /** Quotes what a caller gave, which may be of any length. */
    static String quoted(String given) {
        return "'" + Ascii.truncate(given, MAX_QUOTED_CHARS, "...") + "'";
    }
}

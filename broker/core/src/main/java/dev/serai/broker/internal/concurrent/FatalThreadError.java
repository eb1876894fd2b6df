package dev.serai.broker.internal.concurrent;

/**
 * Tells an uncaught-exception handler that a part of Serai is down for good. Its cause is what the thread threw. A
 * handler can tell by this type that it was not one of the application's own threads that failed.
 */
public final class FatalThreadError extends Error {
    private static final long serialVersionUID = 1L;

    FatalThreadError(String message) {
        super(message);
    }

    /** It is made in advance, so its own stack would mislead. */
    @Override
    public synchronized Throwable fillInStackTrace() {
        return this;
    }
}

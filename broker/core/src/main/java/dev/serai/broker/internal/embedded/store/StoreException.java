package dev.serai.broker.internal.embedded.store;

import org.jspecify.annotations.Nullable;

/** The disk failed, or holds something that the broker did not write. */
public final class StoreException extends RuntimeException {

    private static final long serialVersionUID = 1L;

    public StoreException(String message) {
        super(message);
    }

    public StoreException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}

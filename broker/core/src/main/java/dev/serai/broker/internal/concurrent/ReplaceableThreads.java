package dev.serai.broker.internal.concurrent;

import java.util.function.Supplier;

/** Marks the threads of a library's client whose owner notices their death, and then makes a new client. */
public final class ReplaceableThreads {

    /** A thread inherits the mark from the thread that creates it. */
    private static final ThreadLocal<Boolean> MARK = new InheritableThreadLocal<>();

    private ReplaceableThreads() {}

    /** Creates a client, and marks the threads that it creates meanwhile. */
    public static <T> T of(Supplier<T> newClient) {
        MARK.set(true);
        try {
            return newClient.get();
        } finally {
            MARK.remove();
        }
    }

    public static boolean includeCurrentThread() {
        return MARK.get() != null;
    }
}

package dev.serai.benchmarks.torture;

/** A case did not go as the guarantees say. */
final class Failure extends RuntimeException {

    private static final long serialVersionUID = 1L;

    Failure(String message) {
        super(message);
    }

    static void unless(boolean condition, Object message) {
        if (!condition) {
            throw new Failure(message.toString());
        }
    }
}

package dev.serai.server.push;

/**
 * How many requests one push subscription may have open, and how long it pauses after a failure. Pub/Sub calls these
 * the push window and the push backoff.
 */
final class PushWindow {

    static final int MAX_SIZE = 256;

    private static final int FIRST_SIZE = 4;
    private static final long FIRST_PAUSE_MILLIS = 100;
    private static final long LONGEST_PAUSE_MILLIS = 60_000;

    private int size = FIRST_SIZE;
    private long pauseMillis;

    int size() {
        return size;
    }

    /**
     * Grows the window by one, which doubles it with each round trip. It does not grow while less than half of it is
     * used, since that does not show that the endpoint can take more.
     */
    void succeeded(int openRequests) {
        pauseMillis = 0;
        if (2 * openRequests >= size) {
            size = Math.min(MAX_SIZE, size + 1);
        }
    }

    /** Halves the window, and returns how long to pause, in milliseconds. */
    long failed() {
        size = Math.max(1, size / 2);
        pauseMillis = Math.min(LONGEST_PAUSE_MILLIS, Math.max(FIRST_PAUSE_MILLIS, 2 * pauseMillis));
        return pauseMillis;
    }
}

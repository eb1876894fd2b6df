package dev.serai.routes.mqtt;

/**
 * Notices that the broker's limit on unacked messages holds the bridge back, so that messages wait in a queue that may
 * overflow. No broker states that limit. It shows as a number of messages in flight that write after write ends at, and
 * none exceeds.
 */
final class InFlightWindow {

    /** Light traffic also ends each write with the same few messages. */
    private static final int SMALLEST = 10;

    /** With the usual windows of 20 and 32, fewer messages than the usual queue of 1,000 holds. */
    private static final int FULL_WRITES = 25;

    /** A broker with a queue sends more as soon as it has the acks. */
    private static final long IDLE_MILLIS = 500;

    private int size;
    private int score;

    /**
     * Takes each write, and tells whether the window has now been full for a while.
     *
     * @param waitedMillis how long the bridge had waited for the messages
     * @param inFlight how many were unacked as the write ended
     */
    boolean staysFull(long waitedMillis, int inFlight) {
        if (inFlight > size || waitedMillis > IDLE_MILLIS) {
            size = Math.max(size, inFlight);
            score = 0;
        } else {
            // Some writes end before the broker has filled the window again.
            score = inFlight == size && size >= SMALLEST ? score + 1 : Math.max(0, score - 2);
        }
        if (score < FULL_WRITES) {
            return false;
        }
        score = 0;
        return true;
    }
}

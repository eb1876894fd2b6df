package dev.serai.routes.mqtt;

/**
 * Detects that the MQTT broker's limit on unacked messages holds the bridge back, so that messages wait in a queue that
 * may overflow. No broker states that limit. It shows when one write after another ends with the same number of
 * messages in flight, and none ends with more.
 */
final class InFlightWindow {

    /** Smaller numbers are ignored, since light traffic also ends each write with the same few messages. */
    private static final int SMALLEST = 10;

    /**
     * How many full writes lead to a warning. With the usual limits of 20 and 32, that is fewer messages than the usual
     * queue of 1,000 holds.
     */
    private static final int FULL_WRITES = 25;

    /**
     * A longer wait shows that nothing was queued, since a broker with a queue sends more as soon as it has the acks.
     */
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

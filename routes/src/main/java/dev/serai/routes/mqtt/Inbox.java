package dev.serai.routes.mqtt;

import java.util.ArrayList;
import java.util.List;

/**
 * Hands arrivals from the network thread to the session's. When it is full the network thread waits, and TCP slows the
 * broker. MQTT's own flow control would not do: it counts messages, not bytes, and not those at QoS 0.
 */
final class Inbox {

    private static final long FULL_BYTES = 2 << 20;

    private List<Arrival> arrivals = new ArrayList<>();
    private long bytes;
    private boolean woken;
    private boolean closed;

    /** Once closed, this forgets the arrival. It is never acked, so the broker sends it again. */
    synchronized void put(Arrival arrival) throws InterruptedException {
        while (isFull() && !closed) {
            wait();
        }
        if (!closed) {
            arrivals.add(arrival);
            bytes += arrival.size();
            notifyAll();
        }
    }

    /** Waits for arrivals and takes them all. There may be none after {@link #wake} or {@link #close}. */
    synchronized List<Arrival> takeAll() throws InterruptedException {
        while (arrivals.isEmpty() && !woken && !closed) {
            wait();
        }
        List<Arrival> taken = arrivals;
        arrivals = new ArrayList<>();
        bytes = 0;
        woken = false;
        notifyAll();
        return taken;
    }

    /** How many of the arrivals that wait here the broker expects an ack for. */
    synchronized int unacked() {
        return Arrival.countUnacked(arrivals);
    }

    synchronized boolean isFull() {
        return bytes >= FULL_BYTES;
    }

    synchronized void wake() {
        woken = true;
        notifyAll();
    }

    synchronized void close() {
        closed = true;
        notifyAll();
    }
}

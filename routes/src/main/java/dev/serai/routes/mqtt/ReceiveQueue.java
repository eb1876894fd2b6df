package dev.serai.routes.mqtt;

import java.util.ArrayList;
import java.util.List;

/**
 * A bounded queue that passes received messages from the network thread to the session's thread. When it is full the
 * network thread waits, and TCP slows the broker. MQTT's own flow control would not do: it counts messages, not bytes,
 * and not those at QoS 0.
 */
final class ReceiveQueue {

    private static final long FULL_BYTES = 2 << 20;

    private final long fullBytes;
    private List<ReceivedPublish> messages = new ArrayList<>();
    private long bytes;
    private boolean woken;
    private boolean closed;

    ReceiveQueue(long mostBytes) {
        fullBytes = Math.min(mostBytes, FULL_BYTES);
    }

    /** Once the queue is closed, this drops the message. It is never acked, so the broker sends it again. */
    synchronized void put(ReceivedPublish message) throws InterruptedException {
        while (isFull() && !closed) {
            wait();
        }
        if (!closed) {
            messages.add(message);
            bytes += message.size();
            notifyAll();
        }
    }

    /** Waits for messages and takes them all. There may be none after {@link #wake} or {@link #close}. */
    synchronized List<ReceivedPublish> takeAll() throws InterruptedException {
        while (messages.isEmpty() && !woken && !closed) {
            wait();
        }
        List<ReceivedPublish> taken = messages;
        messages = new ArrayList<>();
        bytes = 0;
        woken = false;
        notifyAll();
        return taken;
    }

    /** How many of the queued messages need an ack. */
    synchronized int unacked() {
        return ReceivedPublish.countUnacked(messages);
    }

    synchronized boolean isFull() {
        return bytes >= fullBytes;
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

package dev.serai.benchmarks.overload.client;

import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PubsubMessage;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.function.Predicate;

/** Makes the connections and topics of one run, and closes what the run has opened. */
public final class Clients implements AutoCloseable {
    /** The app's address. */
    public static final String HOST = "127.0.0.1";

    /** The project that a route's short names resolve in. */
    public static final String PROJECT = "projects/local";

    private final int port;
    private final long seed;
    private final Tally tally = new Tally();
    private final Queue<Runnable> closers = new ConcurrentLinkedQueue<>();

    public Clients(int port, long seed) {
        this.port = port;
        this.seed = seed;
    }

    public int port() {
        return port;
    }

    public Tally tally() {
        return tally;
    }

    public Connection connect() {
        Connection connection = new Connection(port, tally);
        onClose(connection::close);
        return connection;
    }

    /** A client for a topic, which need not exist yet. The function gives the data for a message's number. */
    public TopicClient topic(String id, IntFunction<ByteString> bodies) {
        return new TopicClient(PROJECT + "/topics/" + id, new Messages(bodies, seed), connect(), tally);
    }

    /** Starts a consumer that acks every message, on a connection of its own. */
    public void consume(Receipts receipts) {
        consume(receipts, number -> true);
    }

    /** The same, but it nacks a message if the handler returns false for its number. */
    public void consume(Receipts receipts, IntPredicate handler) {
        Predicate<PubsubMessage> recording = message -> {
            int number = Messages.numberOf(message);
            boolean ack = handler.test(number);
            receipts.add(number, message.getData());
            return ack;
        };
        new PullStream(connect(), receipts.subscription(), recording, tally).open();
    }

    /** Has something done when the run ends. */
    public void onClose(Runnable closer) {
        closers.add(closer);
    }

    @Override
    public void close() {
        closers.forEach(Runnable::run);
    }
}

package dev.serai.server.api;

import static dev.serai.server.api.Statuses.invalid;

import com.google.protobuf.Message;
import dev.serai.broker.BrokerException;

/** The limits on the size of a request, a response and a connection. Every transport applies them. */
public final class Limits {

    /** The largest request in protobuf's encoding, which leaves a message of 10 MB room for its attributes. */
    public static final int MAX_REQUEST_BYTES = 10 << 20;

    /** The most calls that one connection may have open. Node's client opens five streams for each subscription. */
    public static final int MAX_CALLS_PER_CONNECTION = 1_000;

    /** How much of a request HTTP/2 lets a client send before the server reads it. */
    public static final int STREAM_WINDOW_BYTES = 64 << 10;

    /** Netty refills a connection's window when half of it is read, so paused calls must never hold half of it. */
    public static final int CONNECTION_WINDOW_BYTES = 4 * MAX_CALLS_PER_CONNECTION * STREAM_WINDOW_BYTES;

    /** A client resets each stream that it stops, and by default Netty takes a few hundred of those for an attack. */
    public static final int MAX_RESETS_PER_30_SECONDS = 10 * MAX_CALLS_PER_CONNECTION;

    /** The most connections to a server. The app has the same number in its {@code application.properties}. */
    public static final int MAX_CONNECTIONS = 2_000;

    /** The largest request to ack messages or to change their deadlines. */
    public static final int MAX_ACK_REQUEST_BYTES = 512 << 10;

    /** A plain gRPC channel refuses a response above 4 MiB. The margin is for what surrounds the items. */
    static final int MAX_RESPONSE_BYTES = (4 << 20) - (64 << 10);

    static final int MAX_BATCH_MESSAGES = 1_000;

    private Limits() {}

    /** The refusal of a request above a limit. */
    public static BrokerException requestLargerThan(int limit) {
        return invalid("The request is larger than " + limit
                + " bytes: send fewer messages in one request, and at most 10 MB of data in one message.");
    }

    static void checkAckRequest(Message request, int ackIds) {
        if (ackIds == 0) {
            throw invalid("ack_ids is empty: give at least one ack id.");
        }
        if (request.getSerializedSize() > MAX_ACK_REQUEST_BYTES) {
            throw invalid("ack_ids makes the request " + request.getSerializedSize() + " bytes, and the limit is "
                    + MAX_ACK_REQUEST_BYTES + ": send fewer in one request.");
        }
    }

    static void checkRange(String field, long value, long least, long most) {
        if (value < least || value > most) {
            throw invalid(field + " is " + value + ": use a value from " + least + " to " + most + ".");
        }
    }
}

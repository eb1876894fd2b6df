package dev.serai.server.transport;

import dev.serai.server.api.Limits;
import dev.serai.server.api.UnaryMethod;

/**
 * What must be known of a method's requests before one is read.
 *
 * @param extraBytes the memory to reserve for the response together with the request, for a method that reads messages
 */
public record RequestFormat(Protocol protocol, Kind kind, long extraBytes) {

    /** How requests are encoded. */
    public enum Protocol {
        /** Protobuf, in gRPC's frames. */
        GRPC,
        /** JSON, as the whole body. */
        REST
    }

    /** What kind of load a method's calls are. */
    public enum Kind {
        PUBLISH,
        PULL,
        STREAMING_PULL,
        /** Acks and administration, which must get through however many calls of the other kinds there are. */
        OTHER;

        /** The kind of a Pub/Sub method. */
        public static Kind of(UnaryMethod<?, ?> method) {
            return switch (method.descriptor().getName()) {
                case "Publish" -> PUBLISH;
                case "Pull" -> PULL;
                default -> OTHER;
            };
        }
    }

    /** The largest request in base64, with room for the JSON around it. */
    private static final int MAX_JSON_BYTES = 16 << 20;

    /** For a method that needs no extra memory. */
    public RequestFormat(Protocol protocol, Kind kind) {
        this(protocol, kind, 0);
    }

    int maxBytes() {
        return protocol == Protocol.GRPC ? Limits.MAX_REQUEST_BYTES : MAX_JSON_BYTES;
    }

    void checkSize(long bytes) {
        if (bytes > maxBytes()) {
            throw Limits.requestLargerThan(maxBytes());
        }
    }

    /** A small request is read whole before it gets memory, so a client that stalls in one holds none of the budget. */
    int maxSmallBytes() {
        return kind == Kind.PUBLISH ? Limits.STREAM_WINDOW_BYTES : Limits.MAX_ACK_REQUEST_BYTES;
    }

    /** What may still arrive after a pause. HTTP/1.1 has no window, but its server reads ahead. */
    int bytesAfterPause() {
        return (protocol == Protocol.GRPC ? 1 : 2) * Limits.STREAM_WINDOW_BYTES;
    }

    /** What a usual request of this size takes while it is parsed. Its parser corrects that. */
    long heapBytes(long size) {
        long parsed = protocol == Protocol.GRPC ? 0 : size * 3 / 4;
        return size + parsed + Math.min(4 * size, 1 << 20) + extraBytes;
    }
}

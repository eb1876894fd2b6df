package dev.serai.server.grpc;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.escape.Escaper;
import com.google.common.io.ByteSource;
import com.google.common.net.PercentEscaper;
import com.google.protobuf.Message;
import com.google.rpc.Status;
import dev.serai.server.api.Statuses;
import dev.serai.server.transport.Response;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** gRPC's form of a response: messages in frames, and a status in the trailers. */
final class GrpcResponses {

    static final int HTTP_OK = 200;
    static final Map<String, String> HEADERS =
            Map.of("content-type", GrpcApi.CONTENT_TYPE, "grpc-accept-encoding", "gzip");

    private static final Map<String, String> OK = Map.of("grpc-status", "0");
    private static final int FRAME_HEADER_BYTES = 5;
    private static final Escaper STATUS_MESSAGE = new PercentEscaper("-_.,:;'\"/()[]{}=?!*@", false);

    private GrpcResponses() {}

    static Response of(Message message) {
        return of(ByteSource.wrap(message.toByteArray()), message.getSerializedSize());
    }

    static Response of(ByteSource message, long size) {
        // The first byte says that the message is not compressed.
        byte[] header = ByteBuffer.allocate(FRAME_HEADER_BYTES)
                .put((byte) 0)
                .putInt(Math.toIntExact(size))
                .array();
        return new Response(
                HTTP_OK, HEADERS, ByteSource.concat(ByteSource.wrap(header), message), header.length + size, OK);
    }

    /** The end of a call that has sent nothing. Clients retry a failure only if its status is in the first frame. */
    static Response onlyStatus(@Nullable Throwable failure) {
        Map<String, String> headers = new HashMap<>(HEADERS);
        headers.putAll(status(failure));
        return new Response(HTTP_OK, headers, ByteSource.empty(), 0, Map.of());
    }

    /** The answer to another protocol, whose client would take the 200 of a gRPC failure for a success. */
    static Response unsupportedMediaType() {
        byte[] text = "This port serves only gRPC.\n".getBytes(UTF_8);
        return new Response(415, Map.of("content-type", "text/plain"), ByteSource.wrap(text), text.length, Map.of());
    }

    /** The end of a call that has sent its headers. */
    static Response trailers(@Nullable Throwable failure) {
        return new Response(HTTP_OK, Map.of(), ByteSource.empty(), 0, status(failure));
    }

    private static Map<String, String> status(@Nullable Throwable failure) {
        if (failure == null) {
            return OK;
        }
        Status status = Statuses.of(failure);
        Map<String, String> fields = new HashMap<>();
        fields.put("grpc-status", Integer.toString(status.getCode()));
        // UTF-8 replaces half a surrogate pair, as at the end of a text that was cut, on which the escaper would throw.
        fields.put(
                "grpc-message", STATUS_MESSAGE.escape(status.getMessageBytes().toStringUtf8()));
        if (status.getDetailsCount() > 0) {
            fields.put(
                    "grpc-status-details-bin",
                    Base64.getEncoder().withoutPadding().encodeToString(status.toByteArray()));
        }
        return fields;
    }
}

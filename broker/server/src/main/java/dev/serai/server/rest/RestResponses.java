package dev.serai.server.rest;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.ByteSource;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.util.JsonFormat;
import com.google.pubsub.v1.PullResponse;
import com.google.pubsub.v1.ReceivedMessage;
import com.google.rpc.Code;
import com.google.rpc.ErrorInfo;
import com.google.rpc.Status;
import dev.serai.server.api.JsonText;
import dev.serai.server.api.Statuses;
import dev.serai.server.transport.Response;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;

/** REST's form of a response: an HTTP status, and a body in JSON. */
public final class RestResponses {

    private static final JsonFormat.Printer PRINTER = JsonFormat.printer()
            .usingTypeRegistry(JsonFormat.TypeRegistry.newBuilder()
                    .add(ErrorInfo.getDescriptor())
                    .build());

    private static final Map<String, String> HEADERS =
            Map.of("content-type", "application/json; charset=UTF-8", "x-content-type-options", "nosniff");

    private RestResponses() {}

    /** A success. */
    public static Response of(JsonText json) {
        return response(Code.OK, json);
    }

    /** A failure, in the form of Google's errors. */
    public static Response failure(Throwable failure) {
        Status status = Statuses.of(failure);
        Code code = Objects.requireNonNullElse(Code.forNumber(status.getCode()), Code.UNKNOWN);
        JsonObject error = new JsonObject();
        error.addProperty("code", httpStatus(code));
        error.addProperty("message", status.getMessage());
        error.addProperty("status", code.name());
        if (status.getDetailsCount() > 0) {
            JsonArray details = new JsonArray();
            status.getDetailsList().forEach(detail -> details.add(JsonParser.parseString(print(detail))));
            error.add("details", details);
        }
        JsonObject body = new JsonObject();
        body.add("error", error);
        return response(
                code,
                JsonText.of(new GsonBuilder()
                        .setPrettyPrinting()
                        .disableHtmlEscaping()
                        .create()
                        .toJson(body)));
    }

    static Response of(Message answer) {
        return of(
                answer instanceof PullResponse pulled && pulled.getReceivedMessagesCount() > 0
                        ? printedWhenRead(pulled.getReceivedMessagesList())
                        : JsonText.of(print(answer)));
    }

    private static Response response(Code code, JsonText json) {
        Map<String, String> headers = new HashMap<>(HEADERS);
        if (code == Code.UNAUTHENTICATED) {
            headers.put("www-authenticate", "Bearer");
        }
        long size = json.size() == Response.UNKNOWN_SIZE ? Response.UNKNOWN_SIZE : json.size() + 1;
        return new Response(httpStatus(code), headers, ByteSource.concat(json.bytes(), text("\n")), size, Map.of());
    }

    /** Prints a batch one message at a time, because its JSON can be several times its size. */
    private static JsonText printedWhenRead(List<ReceivedMessage> batch) {
        ByteSource messages = ByteSource.concat(() -> IntStream.range(0, batch.size())
                .mapToObj(i -> {
                    JsonText.Builder json = new JsonText.Builder();
                    ReceivedMessage received = batch.get(i);
                    String printed = print(received.toBuilder()
                            .setMessage(json.placeholder(received.getMessage()))
                            .build());
                    return json.build((i == 0 ? "" : ", ") + printed.replace("\n", "\n  "))
                            .bytes();
                })
                .iterator());
        return new JsonText(
                ByteSource.concat(text("{\n  \"receivedMessages\": ["), messages, text("]\n}")), Response.UNKNOWN_SIZE);
    }

    private static ByteSource text(String text) {
        return ByteSource.wrap(text.getBytes(UTF_8));
    }

    private static String print(Message message) {
        try {
            return PRINTER.print(message);
        } catch (InvalidProtocolBufferException e) {
            throw new IllegalStateException(e);
        }
    }

    private static int httpStatus(Code code) {
        return switch (code) {
            case OK -> 200;
            case INVALID_ARGUMENT, FAILED_PRECONDITION, OUT_OF_RANGE -> 400;
            case UNAUTHENTICATED -> 401;
            case PERMISSION_DENIED -> 403;
            case NOT_FOUND -> 404;
            case ALREADY_EXISTS, ABORTED -> 409;
            case RESOURCE_EXHAUSTED -> 429;
            case CANCELLED -> 499;
            case UNKNOWN, INTERNAL, DATA_LOSS, UNRECOGNIZED -> 500;
            case UNIMPLEMENTED -> 501;
            case UNAVAILABLE -> 503;
            case DEADLINE_EXCEEDED -> 504;
        };
    }
}

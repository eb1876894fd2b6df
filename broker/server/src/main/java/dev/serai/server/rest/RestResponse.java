package dev.serai.server.rest;

import com.google.gson.GsonBuilder;
import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.util.JsonFormat;
import com.google.rpc.Code;
import com.google.rpc.ErrorInfo;
import com.google.rpc.Status;
import dev.serai.server.api.Statuses;
import java.util.Objects;

/** An HTTP status and a JSON body. */
public record RestResponse(int status, String json) {

    private static final JsonFormat.Printer PRINTER = JsonFormat.printer()
            .usingTypeRegistry(JsonFormat.TypeRegistry.newBuilder()
                    .add(ErrorInfo.getDescriptor())
                    .build());

    /** A failure, in the form of Google's errors. */
    public static RestResponse failure(Throwable failure) {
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
        return new RestResponse(
                httpStatus(code),
                new GsonBuilder()
                                .setPrettyPrinting()
                                .disableHtmlEscaping()
                                .create()
                                .toJson(body) + "\n");
    }

    static RestResponse success(Message response) {
        return success(print(response));
    }

    static RestResponse success(String json) {
        return new RestResponse(httpStatus(Code.OK), json + "\n");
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

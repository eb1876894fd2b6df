package dev.serai.app.http;

import com.google.protobuf.UnsafeByteOperations;
import dev.serai.server.rest.RestApi;
import dev.serai.server.rest.RestCall;
import dev.serai.server.rest.RestResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.vertx.core.Future;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.RoutingContext;
import java.util.function.Supplier;

/** Answers Vert.x's requests with JSON. */
final class JsonResponses {

    private JsonResponses() {}

    static void serve(RoutingContext context, RestApi rest) {
        HttpServerRequest request = context.request();
        RestCall call = rest.open(request.method().name(), request.uri(), request::getHeader);
        context.addEndHandler(ended -> call.close());
        request.handler(part -> call.append(UnsafeByteOperations.unsafeWrap(part.getBytes())));
        request.endHandler(ended -> call.end());
        // curl waits a second for this before it sends a large body.
        if (request.headers().contains(HttpHeaders.EXPECT, HttpHeaders.CONTINUE, true)) {
            request.response().writeContinue();
        }
        Future.fromCompletionStage(call.response(), context.vertx().getOrCreateContext())
                .onSuccess(response -> respond(request, response));
    }

    /** Answers with a document that may take a while to make. */
    static void serve(RoutingContext context, Supplier<String> json) {
        context.vertx()
                .executeBlocking(() -> new RestResponse(HttpResponseStatus.OK.code(), json.get()), false)
                .otherwise(RestResponse::failure)
                .onSuccess(response -> respond(context.request(), response));
    }

    static void respond(HttpServerRequest request, RestResponse answer) {
        HttpServerResponse response = request.response()
                .setStatusCode(answer.status())
                .putHeader(HttpHeaders.CONTENT_TYPE, "application/json; charset=UTF-8")
                .putHeader("X-Content-Type-Options", "nosniff");
        if (answer.status() == HttpResponseStatus.UNAUTHORIZED.code()) {
            response.putHeader("WWW-Authenticate", "Bearer");
        }
        response.end(answer.json());
    }
}

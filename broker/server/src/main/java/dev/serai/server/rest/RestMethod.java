package dev.serai.server.rest;

import static com.google.common.base.Preconditions.checkState;

import com.google.api.AnnotationsProto;
import com.google.api.HttpRule;
import com.google.common.base.Splitter;
import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import dev.serai.server.api.CallContext;
import dev.serai.server.api.UnaryMethod;
import dev.serai.server.transport.Request;
import dev.serai.server.transport.RequestFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One Pub/Sub method over REST. Its {@code google.api.http} rule says which requests it takes, and how their parts
 * fill the request message.
 */
final class RestMethod {

    // Each of Pub/Sub's rules binds one field, as in /v1/{topic.name=projects/*/topics/*}.
    private static final Pattern TEMPLATE = Pattern.compile("([\\w/]*)\\{([\\w.]+)=([\\w/*]+)}([\\w/]*)");

    private final UnaryMethod<?, ?> method;
    private final String httpMethod;
    private final String verb;
    private final Pattern path;
    private final List<String> pathField;
    private final String bodyField;

    RestMethod(UnaryMethod<?, ?> method) {
        this.method = method;
        HttpRule rule = method.descriptor().getOptions().getExtension(AnnotationsProto.http);
        HttpRule.PatternCase kind = rule.getPatternCase();
        RequestUri uri =
                RequestUri.of((String) rule.getField(HttpRule.getDescriptor().findFieldByNumber(kind.getNumber())));
        Matcher template = TEMPLATE.matcher(uri.path());
        checkState(template.matches(), "Cannot transcode %s", rule);
        httpMethod = kind.name();
        verb = uri.verb();
        path = Pattern.compile(
                template.group(1) + "(" + template.group(3).replace("*", "[^/]+") + ")" + template.group(4));
        pathField = Splitter.on('.').splitToList(template.group(2));
        bodyField = rule.getBody();
    }

    String httpMethod() {
        return httpMethod;
    }

    boolean matches(RequestUri uri) {
        return verb.equals(uri.verb()) && path.matcher(uri.path()).matches();
    }

    RequestFormat format() {
        return new RequestFormat(RequestFormat.Protocol.REST, RequestFormat.Kind.of(method));
    }

    CompletableFuture<? extends Message> call(RequestUri uri, Request body, CallContext context) {
        return method.call(request(uri, body.take(), body::resize), context);
    }

    /** Builds the request. A field in the path overrides the query, and the query overrides the body. */
    private Message request(RequestUri uri, ByteString body, LongConsumer reserve) {
        Message.Builder request = method.newRequest();
        if (!body.isEmpty() && !bodyField.isEmpty()) {
            JsonInput.read(
                    body,
                    bodyField.equals("*") ? request : request.getFieldBuilder(field(request, bodyField)),
                    reserve);
        }
        Message.Builder parameters = method.newRequest();
        JsonInput.read(uri.parameters(), parameters);
        request.mergeFrom(parameters.build());

        Message.Builder parent = request;
        for (String name : pathField.subList(0, pathField.size() - 1)) {
            parent = parent.getFieldBuilder(field(parent, name));
        }
        String name = RequestUri.decodePath(path.matcher(uri.path()).replaceFirst("$1"));
        parent.setField(field(parent, pathField.get(pathField.size() - 1)), name);
        return request.build();
    }

    private static FieldDescriptor field(Message.Builder message, String name) {
        return message.getDescriptorForType().findFieldByName(name);
    }
}

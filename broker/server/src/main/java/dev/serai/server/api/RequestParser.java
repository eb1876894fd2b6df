package dev.serai.server.api;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Message;
import com.google.protobuf.UnsafeByteOperations;
import com.google.protobuf.WireFormat;
import com.google.pubsub.v1.PublishRequest;
import dev.serai.broker.internal.rules.MessageRules;
import io.grpc.KnownLength;
import io.grpc.MethodDescriptor;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;

/**
 * Parses the requests of one gRPC method. gRPC's own parsing would give a malformed or oversized request a status that
 * clients retry for ten minutes.
 */
final class RequestParser<Q extends Message> {

    /** Reads one byte past the limit at most, however far a compressed request would inflate. */
    static final MethodDescriptor.Marshaller<byte[]> BYTES = new MethodDescriptor.Marshaller<>() {
        @Override
        public InputStream stream(byte[] value) {
            return new ByteArrayInputStream(value);
        }

        @Override
        public byte[] parse(InputStream stream) {
            try {
                if (stream instanceof KnownLength && stream.available() <= Limits.MAX_REQUEST_BYTES) {
                    byte[] exact = new byte[stream.available()];
                    stream.readNBytes(exact, 0, exact.length);
                    return exact;
                }
                return stream.readNBytes(Limits.MAX_REQUEST_BYTES + 1);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    };

    private static final int MESSAGES_TAG =
            PublishRequest.MESSAGES_FIELD_NUMBER << 3 | WireFormat.WIRETYPE_LENGTH_DELIMITED;

    /** Twice the legal number, so that a request just over a limit gets the more exact error of that limit. */
    private static final int MAX_PUBLISH_FIELDS = 2 * Limits.MAX_BATCH_MESSAGES * MessageRules.MAX_ATTRIBUTES;

    private final MethodDescriptor.PrototypeMarshaller<Q> marshaller;

    RequestParser(MethodDescriptor<Q, ?> method) {
        marshaller = (MethodDescriptor.PrototypeMarshaller<Q>) method.getRequestMarshaller();
    }

    /** The same method, taking its requests as bytes. */
    static <R> MethodDescriptor<byte[], R> unparsed(MethodDescriptor<?, R> method) {
        return method.toBuilder(BYTES, method.getResponseMarshaller()).build();
    }

    Q prototype() {
        return requireNonNull(marshaller.getMessagePrototype());
    }

    Class<Q> type() {
        return marshaller.getMessageClass();
    }

    /** The caller must not change the array afterwards, because the request's data points into it. */
    Q parse(byte[] bytes) {
        if (bytes.length > Limits.MAX_REQUEST_BYTES) {
            throw Limits.requestTooLarge();
        }
        CodedInputStream input = UnsafeByteOperations.unsafeWrap(bytes).newCodedInput();
        input.enableAliasing(true);
        try {
            if (prototype() instanceof PublishRequest) {
                checkFieldCount(CodedInputStream.newInstance(bytes));
            }
            Message request = prototype().getParserForType().parseFrom(input);
            input.checkLastTagWas(0);
            return type().cast(request);
        } catch (IOException e) {
            throw Statuses.invalid("The request is not a valid "
                    + prototype().getDescriptorForType().getName() + ": " + e.getMessage());
        }
    }

    /** Millions of empty messages or attributes fit the limit on bytes, and would fill the heap as they were parsed. */
    private static void checkFieldCount(CodedInputStream input) throws IOException {
        int fields = 0;
        int messageEnd = 0;
        for (int tag = input.readTag(); tag != 0; tag = input.readTag()) {
            if (++fields > MAX_PUBLISH_FIELDS) {
                throw Statuses.invalid("messages is too long: send at most " + Limits.MAX_BATCH_MESSAGES
                        + " messages in one request, with at most " + MessageRules.MAX_ATTRIBUTES
                        + " attributes each.");
            }
            if (tag == MESSAGES_TAG && input.getTotalBytesRead() > messageEnd) {
                // Steps into the message, whose fields then count too.
                messageEnd = input.readRawVarint32() + input.getTotalBytesRead();
            } else {
                input.skipField(tag);
            }
        }
    }
}

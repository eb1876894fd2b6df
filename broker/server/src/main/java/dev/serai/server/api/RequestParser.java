package dev.serai.server.api;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Empty;
import com.google.protobuf.Message;
import com.google.protobuf.WireFormat;
import com.google.pubsub.v1.PublishRequest;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.rules.MessageRules;
import io.grpc.MethodDescriptor;
import java.io.IOException;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Parses the requests of one gRPC method. It learns what a request will take on the heap before it builds it. */
final class RequestParser<Q extends Message> {

    /** Well above the legal number, so that a request just over a limit gets the more exact error of that limit. */
    private static final int MAX_FIELDS = 4 * Limits.MAX_BATCH_MESSAGES * MessageRules.MAX_ATTRIBUTES;

    /** Protobuf's own limit. */
    private static final int MAX_DEPTH = 100;

    /** Roughly what a parsed field takes beyond its bytes. */
    private static final int FIELD_BYTES = 48;

    /** Millions of empty fields fit the limit on bytes, and would fill the heap as they were parsed. */
    private final class HeapEstimate {
        private int fields;
        private long copiedBytes;

        void add(CodedInputStream input, Descriptor type, int depth) throws IOException {
            for (int tag = input.readTag(); tag != 0; tag = input.readTag()) {
                if (++fields > MAX_FIELDS || depth > MAX_DEPTH) {
                    throw tooManyFields();
                }
                int wireType = WireFormat.getTagWireType(tag);
                if (wireType == WireFormat.WIRETYPE_START_GROUP) {
                    // No request has groups, but the parser would keep the fields of an unknown one.
                    add(input, Empty.getDescriptor(), depth + 1);
                } else if (wireType == WireFormat.WIRETYPE_END_GROUP) {
                    return;
                } else if (wireType == WireFormat.WIRETYPE_LENGTH_DELIMITED) {
                    addValue(input, type.findFieldByNumber(WireFormat.getTagFieldNumber(tag)), depth);
                } else {
                    input.skipField(tag);
                }
            }
        }

        private void addValue(CodedInputStream input, @Nullable FieldDescriptor field, int depth) throws IOException {
            int length = input.readRawVarint32();
            if (field != null && field.getType() == FieldDescriptor.Type.MESSAGE) {
                int outer = input.pushLimit(length);
                add(input, field.getMessageType(), depth + 1);
                input.popLimit(outer);
                return;
            }
            input.skipRawBytes(length);
            if (field != null && field.getType() != FieldDescriptor.Type.BYTES) {
                copiedBytes += field.isPackable() ? (long) Integer.BYTES * length : length;
            }
        }
    }

    private final MethodDescriptor.PrototypeMarshaller<Q> marshaller;

    RequestParser(MethodDescriptor<Q, ?> method) {
        marshaller = (MethodDescriptor.PrototypeMarshaller<Q>) method.getRequestMarshaller();
    }

    Q prototype() {
        return requireNonNull(marshaller.getMessagePrototype());
    }

    Class<Q> type() {
        return marshaller.getMessageClass();
    }

    /**
     * The request's data points into the bytes.
     *
     * @param reserve is told how much memory the bytes and the request take together, and may refuse by throwing
     */
    Q parse(ByteString bytes, LongConsumer reserve) {
        try {
            HeapEstimate estimate = new HeapEstimate();
            estimate.add(bytes.newCodedInput(), prototype().getDescriptorForType(), 0);
            reserve.accept(bytes.size() + estimate.copiedBytes + (long) FIELD_BYTES * estimate.fields);

            CodedInputStream input = bytes.newCodedInput();
            input.enableAliasing(true);
            Message request = prototype().getParserForType().parseFrom(input);
            input.checkLastTagWas(0);
            return type().cast(request);
        } catch (IOException e) {
            throw Statuses.invalid("The request is not a valid "
                    + prototype().getDescriptorForType().getName() + ": " + e.getMessage());
        }
    }

    private BrokerException tooManyFields() {
        return Statuses.invalid(
                prototype() instanceof PublishRequest
                        ? "messages is too long: send at most " + Limits.MAX_BATCH_MESSAGES
                                + " messages in one request, with at most " + MessageRules.MAX_ATTRIBUTES
                                + " attributes each."
                        : "The request has too many values: send fewer at a time.");
    }
}

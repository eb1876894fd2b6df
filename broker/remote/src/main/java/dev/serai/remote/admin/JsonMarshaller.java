package dev.serai.remote.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.grpc.MethodDescriptor;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;

/** Sends and receives the JSON of Serai's Admin API as gRPC messages. */
public enum JsonMarshaller implements MethodDescriptor.Marshaller<String> {
    /** The only one. */
    INSTANCE;

    @Override
    public InputStream stream(String json) {
        return new ByteArrayInputStream(json.getBytes(UTF_8));
    }

    @Override
    public String parse(InputStream stream) {
        try {
            return new String(stream.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

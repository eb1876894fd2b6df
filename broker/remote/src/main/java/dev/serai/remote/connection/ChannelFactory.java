package dev.serai.remote.connection;

import com.google.common.base.CharMatcher;
import com.google.common.net.HostAndPort;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.BrokerOptions;
import io.grpc.ChannelCredentials;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.TlsChannelCredentials;
import io.grpc.stub.MetadataUtils;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Opens gRPC channels to one server, with the certificates to trust and the token to send. */
public final class ChannelFactory {

    private static final Metadata.Key<String> AUTHORIZATION =
            Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);

    /** Room for the largest message, and for the attributes that it gains as a dead letter. */
    private static final int MAX_RESPONSE_BYTES = 20 << 20;

    /** With exactly-once delivery, the server lists the refused ack ids in a trailer. */
    private static final int MAX_METADATA_BYTES = 1 << 20;

    private final HostAndPort server;
    private final ChannelCredentials security;
    private final Metadata headers = new Metadata();

    public ChannelFactory(BrokerAddress address, BrokerOptions options) {
        server = address.server();
        security = security(address, options.trustedCertificates());
        String token = options.token();
        // Google has its own credentials, and must never see the token of a Serai server.
        if (token != null && !address.isGoogle()) {
            if (!CharMatcher.inRange(' ', '~').matchesAllOf(token)) {
                throw new BrokerException(Code.INVALID_ARGUMENT, "The token must be one line of printable ASCII.");
            }
            headers.put(AUTHORIZATION, "Bearer " + token);
        }
    }

    ManagedChannel open() {
        return Grpc.newChannelBuilderForAddress(server.getHost(), server.getPort(), security)
                .intercept(MetadataUtils.newAttachHeadersInterceptor(headers))
                .maxInboundMessageSize(MAX_RESPONSE_BYTES)
                .maxInboundMetadataSize(MAX_METADATA_BYTES)
                // Detects a server that has gone without closing its connections.
                .keepAliveTime(30, TimeUnit.SECONDS)
                .build();
    }

    private static ChannelCredentials security(BrokerAddress address, @Nullable Path certificates) {
        if (address.scheme() == BrokerAddress.Scheme.GRPC) {
            if (certificates != null) {
                throw new BrokerException(
                        Code.INVALID_ARGUMENT,
                        "There are certificates to trust, but grpc:// has no TLS: use grpcs://.");
            }
            return InsecureChannelCredentials.create();
        }
        if (certificates == null) {
            return TlsChannelCredentials.create();
        }
        try (InputStream pem = Files.newInputStream(certificates)) {
            // gRPC would report a bad file only as a list of the transports that declined it.
            if (CertificateFactory.getInstance("X.509")
                    .generateCertificates(pem)
                    .isEmpty()) {
                throw new CertificateException("The file is empty.");
            }
            return TlsChannelCredentials.newBuilder()
                    .trustManager(certificates.toFile())
                    .build();
        } catch (IOException | CertificateException e) {
            throw new BrokerException(
                    Code.INVALID_ARGUMENT, "Cannot read PEM certificates from " + certificates + ": " + e, e);
        }
    }
}

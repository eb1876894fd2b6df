package dev.serai.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.api.gax.core.CredentialsProvider;
import com.google.api.gax.core.FixedCredentialsProvider;
import com.google.api.gax.core.NoCredentialsProvider;
import com.google.auth.oauth2.ServiceAccountCredentials;
import com.google.cloud.pubsub.v1.stub.SubscriberStubSettings;
import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.BrokerOptions;
import dev.serai.broker.BrokerProvider;
import dev.serai.remote.connection.BrokerAddress;
import dev.serai.remote.connection.ChannelFactory;
import dev.serai.remote.connection.ServerConnection;
import java.io.ByteArrayInputStream;
import java.io.IOException;

/** Opens a broker that runs in another process. {@link java.util.ServiceLoader} finds one subclass for each scheme. */
public abstract sealed class RemoteBrokerProvider implements BrokerProvider {

    /** Opens {@code grpc://HOST:PORT}, without TLS. */
    public static final class Grpc extends RemoteBrokerProvider {
        /** For {@link java.util.ServiceLoader}. */
        public Grpc() {
            super(BrokerAddress.Scheme.GRPC);
        }
    }

    /** Opens {@code grpcs://HOST:PORT}, with TLS. */
    public static final class Grpcs extends RemoteBrokerProvider {
        /** For {@link java.util.ServiceLoader}. */
        public Grpcs() {
            super(BrokerAddress.Scheme.GRPCS);
        }
    }

    /** Opens {@code google:}, with the options' key or else application default credentials. */
    public static final class Google extends RemoteBrokerProvider {
        /** For {@link java.util.ServiceLoader}. */
        public Google() {
            super(BrokerAddress.Scheme.GOOGLE);
        }

        /**
         * Opens {@code google:} with the given credentials.
         *
         * @param location what follows {@code google:} in a broker URI
         */
        public Broker open(String location, BrokerOptions options, CredentialsProvider credentials) {
            return connect(BrokerAddress.parse(BrokerAddress.Scheme.GOOGLE, location), options, credentials);
        }
    }

    private final BrokerAddress.Scheme scheme;

    private RemoteBrokerProvider(BrokerAddress.Scheme scheme) {
        this.scheme = scheme;
    }

    @Override
    public final String scheme() {
        return scheme.text();
    }

    @Override
    public final Broker open(String location, BrokerOptions options) {
        BrokerAddress address = BrokerAddress.parse(scheme, location);
        return connect(address, options, credentials(address, options));
    }

    private static CredentialsProvider credentials(BrokerAddress address, BrokerOptions options) {
        if (!address.isGoogle() || !options.authenticate()) {
            return NoCredentialsProvider.create();
        }
        String key = options.serviceAccountKey();
        if (key == null) {
            return SubscriberStubSettings.defaultCredentialsProviderBuilder().build();
        }
        try {
            return FixedCredentialsProvider.create(
                    ServiceAccountCredentials.fromStream(new ByteArrayInputStream(key.getBytes(UTF_8)))
                            // As Google's client does with a default key: it signs its own tokens.
                            .createWithUseJwtAccessWithScope(true)
                            .createScoped(SubscriberStubSettings.getDefaultServiceScopes()));
        } catch (IOException | IllegalArgumentException e) {
            // The parser's message may quote the key.
            throw new BrokerException(
                    Code.UNAUTHENTICATED, "The serviceAccountKey is not the JSON key file of a service account.");
        }
    }

    private static Broker connect(BrokerAddress address, BrokerOptions options, CredentialsProvider credentials) {
        return new RemoteBroker(
                new ServerConnection(address, new ChannelFactory(address, options), credentials), options);
    }
}

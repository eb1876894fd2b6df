package dev.serai.remote;

import com.google.api.gax.core.CredentialsProvider;
import com.google.api.gax.core.NoCredentialsProvider;
import com.google.cloud.pubsub.v1.stub.SubscriberStubSettings;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerOptions;
import dev.serai.broker.BrokerProvider;

/** Opens the brokers that run elsewhere. {@link java.util.ServiceLoader} finds one subclass for each scheme. */
public abstract sealed class RemoteBrokerProvider implements BrokerProvider {

    /** Opens {@code grpc://HOST:PORT}, without TLS. */
    public static final class Grpc extends RemoteBrokerProvider {
        /** For {@link java.util.ServiceLoader}. */
        public Grpc() {
            super(Address.Scheme.GRPC);
        }
    }

    /** Opens {@code grpcs://HOST:PORT}, with TLS. */
    public static final class Grpcs extends RemoteBrokerProvider {
        /** For {@link java.util.ServiceLoader}. */
        public Grpcs() {
            super(Address.Scheme.GRPCS);
        }
    }

    /** Opens {@code google:}, with application default credentials. */
    public static final class Google extends RemoteBrokerProvider {
        /** For {@link java.util.ServiceLoader}. */
        public Google() {
            super(Address.Scheme.GOOGLE);
        }

        /**
         * Opens it with other credentials.
         *
         * @param location what follows {@code google:} in a broker URI
         */
        public Broker open(String location, BrokerOptions options, CredentialsProvider credentials) {
            return connect(Address.parse(Address.Scheme.GOOGLE, location), options, credentials);
        }
    }

    private final Address.Scheme scheme;

    private RemoteBrokerProvider(Address.Scheme scheme) {
        this.scheme = scheme;
    }

    @Override
    public final String scheme() {
        return scheme.text();
    }

    @Override
    public final Broker open(String location, BrokerOptions options) {
        Address address = Address.parse(scheme, location);
        CredentialsProvider credentials = address.isGoogle()
                ? SubscriberStubSettings.defaultCredentialsProviderBuilder().build()
                : NoCredentialsProvider.create();
        return connect(address, options, credentials);
    }

    private static Broker connect(Address address, BrokerOptions options, CredentialsProvider credentials) {
        return new RemoteBroker(new Connection(address, new Channels(address, options), credentials), options);
    }
}

package dev.serai.broker.spi;

import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Capability;
import dev.serai.broker.internal.topology.Topology;
import java.util.Map;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;

/** Serves a broker to other processes as Pub/Sub v1 over gRPC, and delivers its push subscriptions. */
public interface BrokerServer extends AutoCloseable {

    /**
     * Where to listen, and for whom.
     *
     * @param port 0 takes a free one
     * @param project where the command line looks for short names
     * @param token what callers must send as a bearer token; by default, {@code SERAI_TOKEN} if it is set
     * @param allowAnonymous whether a host that other machines can reach may do without a token
     * @param googleTokensFor the file whose push endpoints get OIDC tokens from Google, if any do
     */
    record Settings(
            String host,
            int port,
            String project,
            @Nullable String token,
            boolean allowAnonymous,
            @Nullable Topology googleTokensFor) {

        @Override
        public String toString() {
            return host + ":" + port;
        }
    }

    /** What the module {@code serai-server} registers with {@link ServiceLoader}. */
    interface Provider {
        /** Starts a server. */
        BrokerServer start(Broker broker, Settings settings);
    }

    /**
     * Starts a server. Close it before the broker.
     *
     * @throws BrokerException if {@code serai-server} is missing, or the address cannot or may not be used
     */
    static BrokerServer start(Broker broker, Settings settings) {
        if (!broker.supports(Capability.SERVING)) {
            throw new BrokerException(
                    Code.FAILED_PRECONDITION,
                    "Cannot listen on " + settings + ": the broker is in another process, so connect clients to that.");
        }
        return ServiceLoader.load(Provider.class, BrokerServer.class.getClassLoader())
                .findFirst()
                .orElseThrow(() -> new BrokerException(
                        Code.FAILED_PRECONDITION,
                        "Cannot listen on " + settings
                                + ": add dev.serai:serai-server to the application's dependencies."))
                .start(broker, settings);
    }

    /** The port that it listens on. */
    int port();

    /** The JSON Web Key Set that verifies the tokens of its push requests. The first call may block. */
    String jwks();

    /** For each push subscription, by its full name, how many requests have ended in each class of response. */
    Map<String, Map<String, Long>> pushRequestCounts();

    /** Why it has stopped part of its work for good, or null if it has not. */
    @Nullable
    BrokerException failure();

    /** Ends streams with {@code UNAVAILABLE}, stops pushing, and frees the port. */
    @Override
    void close();
}

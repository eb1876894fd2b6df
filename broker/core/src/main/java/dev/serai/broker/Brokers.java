package dev.serai.broker;

import com.google.rpc.Code;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.StringJoiner;

/**
 * Opens brokers by URI.
 *
 * <ul>
 *   <li>{@code file:DIR} is durable. Everyone in this JVM who opens the same directory shares one broker, which runs
 *       on the first opener's clock until the last has closed it.
 *   <li>{@code memory:} is the same engine with nothing on disk, private to its opener.
 *   <li>{@code grpc://HOST:PORT} and {@code grpcs://HOST:PORT} are another Serai or an emulator, and {@code google:} is
 *       Google Cloud Pub/Sub. They need {@code dev.serai:serai-remote}.
 *   <li>{@code kafka://HOST:PORT,…} is a Kafka cluster that any number of nodes share. It needs
 *       {@code dev.serai:serai-kafka}.
 * </ul>
 */
public final class Brokers {

    private static final Map<String, String> MODULES = Map.of(
            "grpc:", "serai-remote", "grpcs:", "serai-remote", "google:", "serai-remote", "kafka:", "serai-kafka");

    private Brokers() {}

    /**
     * Opens a broker on the machine's clock.
     *
     * @throws BrokerException if the URI names no backend, or the data directory cannot be used
     */
    public static Broker open(String uri) {
        return open(uri, BrokerClock.SYSTEM);
    }

    /** Opens a broker on the given clock. */
    public static Broker open(String uri, BrokerClock clock) {
        return open(uri, BrokerOptions.DEFAULTS.withClock(clock));
    }

    /** Opens a broker with these options. One that runs elsewhere need not be reachable yet. */
    public static Broker open(String uri, BrokerOptions options) {
        StringJoiner known = new StringJoiner(" or ");
        for (BrokerProvider provider : ServiceLoader.load(BrokerProvider.class, Brokers.class.getClassLoader())) {
            String prefix = provider.scheme() + ":";
            if (uri.startsWith(prefix)) {
                return provider.open(uri.substring(prefix.length()), options);
            }
            known.add(prefix);
        }
        // The rest of the URI may hold credentials.
        String start = uri.replaceFirst("(?s)([:@?]).*", "$1");
        if (MODULES.containsKey(start)) {
            throw new BrokerException(
                    Code.FAILED_PRECONDITION,
                    "A " + start + " broker needs the module dev.serai:" + MODULES.get(start)
                            + ": add it to the class path.");
        }
        throw new BrokerException(
                Code.INVALID_ARGUMENT, "A broker URI starts with " + known + ", not with '" + start + "'.");
    }
}

package dev.serai.remote.connection;

import com.google.common.net.HostAndPort;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import java.time.Duration;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The parts of a remote broker's URI.
 *
 * @param timeout how long a call is retried before it fails
 */
public record BrokerAddress(Scheme scheme, HostAndPort server, Duration timeout) {

    public enum Scheme {
        GRPC,
        GRPCS,
        GOOGLE;

        public String text() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    private static final Pattern LOCATION =
            Pattern.compile("(?://([\\w.:\\[\\]-]+)/?)?(?:\\?timeout=([1-9]\\d{0,5})(s|ms))?");
    private static final String GOOGLE_HOST = "pubsub.googleapis.com";
    private static final int SERAI_PORT = 8085;
    private static final int TLS_PORT = 443;
    private static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(60);

    /** Parses the part of a URI that follows the scheme and its colon. */
    public static BrokerAddress parse(Scheme scheme, String location) {
        Matcher parts = LOCATION.matcher(location);
        if (!parts.matches() || (parts.group(1) == null && scheme != Scheme.GOOGLE)) {
            throw malformed(scheme);
        }
        HostAndPort server;
        try {
            server = HostAndPort.fromString(Objects.requireNonNullElse(parts.group(1), GOOGLE_HOST))
                    .requireBracketsForIPv6();
        } catch (IllegalArgumentException e) {
            throw malformed(scheme);
        }
        if (server.getHost().isEmpty()) {
            throw malformed(scheme);
        }
        Duration timeout = DEFAULT_TIMEOUT;
        if (parts.group(2) != null) {
            long amount = Long.parseLong(parts.group(2));
            timeout = parts.group(3).equals("s") ? Duration.ofSeconds(amount) : Duration.ofMillis(amount);
        }
        return new BrokerAddress(
                scheme, server.withDefaultPort(scheme == Scheme.GRPC ? SERAI_PORT : TLS_PORT), timeout);
    }

    public boolean isGoogle() {
        return scheme == Scheme.GOOGLE;
    }

    /**
     * The directory of this broker's local state. Each broker has its own, since another's checkpoints would be wrong.
     */
    public String directoryName() {
        return isGoogle() ? "google" : server.toString().replaceAll("[^\\w.-]", "_");
    }

    @Override
    public String toString() {
        return scheme.text() + "://" + server;
    }

    /** The message does not repeat the URI, because a wrong one may hold credentials. */
    private static BrokerException malformed(Scheme scheme) {
        String forms = (scheme == Scheme.GOOGLE ? "google: or " : "") + scheme.text() + "://HOST:PORT";
        return new BrokerException(
                Code.INVALID_ARGUMENT,
                "Write the broker URI as " + forms + ", with nothing after it but a timeout, such as ?timeout=30s.");
    }
}

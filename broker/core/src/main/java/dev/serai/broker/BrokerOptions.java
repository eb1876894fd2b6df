package dev.serai.broker;

import dev.serai.broker.internal.text.Secrets;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * What a broker is opened with, besides its URI. The embedded broker has no use for the data directory, the token or
 * the certificates, so one set of options can serve whichever backend the URI picks.
 *
 * @param clock the source of time
 * @param dataDirectory where a broker that runs elsewhere keeps its {@link StateStore} and deduplication keys
 * @param token the bearer token that a remote Serai asks for
 * @param trustedCertificates a PEM file of the certificates to trust over TLS, in place of the JVM's
 * @param declare whether the broker has {@link Capability#DECLARING}; null leaves that to the backend
 * @param authenticate whether {@code google:} sends credentials
 * @param serviceAccountKey the JSON of the key that {@code google:} uses in place of the application default
 *     credentials
 */
public record BrokerOptions(
        BrokerClock clock,
        Path dataDirectory,
        @Nullable String token,
        @Nullable Path trustedCertificates,
        @Nullable Boolean declare,
        boolean authenticate,
        @Nullable String serviceAccountKey) {

    /** The machine's clock, {@code serai-data}, no token and the JVM's certificates. */
    public static final BrokerOptions DEFAULTS =
            new BrokerOptions(BrokerClock.SYSTEM, Path.of("serai-data"), null, null, null, true, null);

    /** Strips white space from the token, and masks it in logs and errors from now on. A blank token counts as none. */
    public BrokerOptions {
        token = token == null || token.isBlank() ? null : token.strip();
        if (token != null) {
            Secrets.register(token);
        }
    }

    /** These options with another clock. */
    public BrokerOptions withClock(BrokerClock clock) {
        return new BrokerOptions(
                clock, dataDirectory, token, trustedCertificates, declare, authenticate, serviceAccountKey);
    }

    /** These options with another data directory. */
    public BrokerOptions withDataDirectory(Path dataDirectory) {
        return new BrokerOptions(
                clock, dataDirectory, token, trustedCertificates, declare, authenticate, serviceAccountKey);
    }

    /** These options with another token. */
    public BrokerOptions withToken(@Nullable String token) {
        return new BrokerOptions(
                clock, dataDirectory, token, trustedCertificates, declare, authenticate, serviceAccountKey);
    }

    /** These options with other certificates. */
    public BrokerOptions withTrustedCertificates(@Nullable Path trustedCertificates) {
        return new BrokerOptions(
                clock, dataDirectory, token, trustedCertificates, declare, authenticate, serviceAccountKey);
    }

    /** These options with declaring on, off, or left to the backend. */
    public BrokerOptions withDeclare(@Nullable Boolean declare) {
        return new BrokerOptions(
                clock, dataDirectory, token, trustedCertificates, declare, authenticate, serviceAccountKey);
    }

    /** These options with credentials for Google, or none. */
    public BrokerOptions withAuthenticate(boolean authenticate) {
        return new BrokerOptions(
                clock, dataDirectory, token, trustedCertificates, declare, authenticate, serviceAccountKey);
    }

    /** These options with another service account's key. */
    public BrokerOptions withServiceAccountKey(@Nullable String serviceAccountKey) {
        return new BrokerOptions(
                clock, dataDirectory, token, trustedCertificates, declare, authenticate, serviceAccountKey);
    }

    @Override
    public String toString() {
        return "BrokerOptions[dataDirectory=%s, token=%s, trustedCertificates=%s, declare=%s, authenticate=%s, serviceAccountKey=%s]"
                .formatted(
                        dataDirectory,
                        token == null ? null : "***",
                        trustedCertificates,
                        declare,
                        authenticate,
                        serviceAccountKey == null ? null : "***");
    }
}

package dev.serai.server.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.hash.HashCode;
import com.google.common.hash.Hashing;
import com.google.common.net.HostAndPort;
import com.google.common.net.InetAddresses;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.text.Secrets;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.security.MessageDigest;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The address on which a server listens, and the rules for who may call it. Each check takes a request's headers, null
 * where one is absent, and refuses by throwing a {@link BrokerException}.
 */
public final class Access {

    /** The environment variable that holds a server's token. */
    public static final String TOKEN_VARIABLE = "SERAI_TOKEN";

    private static final String BEARER = "Bearer ";

    /** Nobody can register a name with these suffixes, so no web page can use one for DNS rebinding. */
    private static final List<String> PRIVATE_SUFFIXES = List.of(".local", ".internal", ".svc");

    private final InetAddress address;
    private final @Nullable HashCode tokenDigest;
    private final Set<String> hostNames;

    private Access(InetAddress address, @Nullable HashCode tokenDigest, Set<String> hostNames) {
        this.address = address;
        this.tokenDigest = tokenDigest;
        this.hostNames = hostNames;
    }

    /** For any program on this machine, and nobody else. */
    public static Access loopback() {
        return of("127.0.0.1", null, false, List.of());
    }

    /**
     * The rules for a server on this host.
     *
     * @param token what callers must send as a bearer token; null or blank for none
     * @param allowAnonymous whether a host that other machines can reach may do without a token
     * @param hostNames further names under which HTTP callers without a token may address the server
     * @throws BrokerException if the host is unknown, or needs a token and has none
     */
    public static Access of(String host, @Nullable String token, boolean allowAnonymous, Collection<String> hostNames) {
        InetAddress address = resolve(host);
        // A token read from a file or a secret store often ends in a newline.
        String secret = token == null ? "" : token.strip();
        if (!CharMatcher.inRange(' ', '~').matchesAllOf(secret)) {
            throw new BrokerException(
                    Code.INVALID_ARGUMENT, "The token cannot travel in a header: use only printable ASCII.");
        }
        if (secret.isEmpty() && !allowAnonymous && !address.isLoopbackAddress()) {
            throw new BrokerException(
                    Code.FAILED_PRECONDITION,
                    "Other machines can reach " + host + ": set SERAI_TOKEN, or let anyone in with --allow-anonymous"
                            + " (allowAnonymous on the Camel component).");
        }
        Secrets.register(secret);
        Set<String> names = Stream.concat(Stream.of(host, "localhost"), hostNames.stream())
                .map(Ascii::toLowerCase)
                .collect(Collectors.toUnmodifiableSet());
        return new Access(address, secret.isEmpty() ? null : digest(secret), names);
    }

    /** The address to listen on. */
    public InetAddress address() {
        return address;
    }

    /** Whether other machines may call without a token. */
    public boolean isOpenToOtherMachines() {
        return tokenDigest == null && !address.isLoopbackAddress();
    }

    /** Checks a gRPC call. No web page has a reason to make one. */
    public void checkGrpc(@Nullable String origin, @Nullable String authorization) {
        if (origin != null) {
            throw foreignOrigin();
        }
        checkToken(authorization);
    }

    /** Checks an HTTP request. */
    public void checkHttp(@Nullable String host, @Nullable String origin, @Nullable String authorization) {
        checkOrigin(host, origin);
        // With DNS rebinding, a web page passes the check of the origin. But it has no token.
        if (tokenDigest == null && host != null && !isOwnName(host)) {
            throw new BrokerException(
                    Code.PERMISSION_DENIED,
                    "The Host header is not a name of this server: add the name with --allow-host, or set SERAI_TOKEN.");
        }
        checkToken(authorization);
    }

    /** Checks an HTTP request for something that needs no token: a health probe, or public keys. */
    public void checkOrigin(@Nullable String host, @Nullable String origin) {
        if (origin != null
                && (host == null
                        || !(Ascii.equalsIgnoreCase(origin, "http://" + host)
                                || Ascii.equalsIgnoreCase(origin, "https://" + host)))) {
            throw foreignOrigin();
        }
    }

    private void checkToken(@Nullable String authorization) {
        if (tokenDigest == null) {
            return;
        }
        if (authorization == null || !authorization.regionMatches(true, 0, BEARER, 0, BEARER.length())) {
            throw new BrokerException(
                    Code.UNAUTHENTICATED, "This server needs a token: send the header 'Authorization: Bearer TOKEN'.");
        }
        // All digests have the same length, so the time of the comparison reveals nothing about the token.
        HashCode given = digest(authorization.substring(BEARER.length()).strip());
        if (!MessageDigest.isEqual(given.asBytes(), tokenDigest.asBytes())) {
            throw new BrokerException(Code.UNAUTHENTICATED, "The bearer token is not this server's.");
        }
    }

    private boolean isOwnName(String authority) {
        String name;
        try {
            name = Ascii.toLowerCase(HostAndPort.fromString(authority).getHost());
        } catch (IllegalArgumentException malformed) {
            return false;
        }
        if (hostNames.contains(name) || name.endsWith(".localhost") || InetAddresses.isInetAddress(name)) {
            return true;
        }
        return !address.isLoopbackAddress()
                && (!name.contains(".") || PRIVATE_SUFFIXES.stream().anyMatch(name::endsWith));
    }

    private static InetAddress resolve(String host) {
        try {
            return InetAddress.getByName(host);
        } catch (UnknownHostException e) {
            throw new BrokerException(
                    Code.INVALID_ARGUMENT, "The host '" + host + "' is unknown: give an address of this machine.", e);
        }
    }

    private static HashCode digest(String token) {
        return Hashing.sha256().hashString(token, UTF_8);
    }

    private static BrokerException foreignOrigin() {
        return new BrokerException(Code.PERMISSION_DENIED, "A web page from another origin may not call this server.");
    }
}

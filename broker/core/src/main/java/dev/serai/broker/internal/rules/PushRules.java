package dev.serai.broker.internal.rules;

import static dev.serai.broker.internal.rules.InvalidArguments.invalid;
import static dev.serai.broker.internal.rules.InvalidArguments.quoted;

import com.google.common.net.InetAddresses;
import com.google.pubsub.v1.PushConfig;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.BrokerException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.MalformedURLException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.util.Set;
import java.util.regex.Pattern;

/** Where and how a subscription may push. An endpoint's URL may hold secrets, so no refusal repeats it. */
public final class PushRules {

    /** The one attribute of a push config. It chooses the form of the request's body. */
    public static final String VERSION = "x-goog-version";

    /** The one version with a form of its own. */
    public static final String V1_BETA1 = "v1beta1";

    private static final Set<String> VERSIONS = Set.of("v1", "v1beta2", V1_BETA1);

    private static final int MAX_CHARS = 4_096;
    private static final int MAX_PORT = 65_535;
    private static final Pattern WEB_URL = Pattern.compile("(?i)https?://[^/?#]");
    private static final Pattern EMAIL = Pattern.compile("[^@\\s]{1,64}@[^@\\s]{1,255}");

    /** The clouds' metadata services that lie outside the link-local ranges. */
    private static final Set<InetAddress> METADATA_SERVICES = Set.of(
            InetAddresses.forString("fd00:ec2::254"),
            InetAddresses.forString("fd20:ce::254"),
            InetAddresses.forString("100.100.100.200"));

    private PushRules() {}

    /** Whether a subscription pushes its messages. */
    public static boolean pushes(Subscription subscription) {
        return !subscription.getPushConfig().getPushEndpoint().isEmpty();
    }

    /** The settings as a report may show them: with only the origin of the endpoint, whose rest may hold secrets. */
    public static Subscription withoutSecrets(Subscription subscription) {
        if (!pushes(subscription)) {
            return subscription;
        }
        PushConfig.Builder config = subscription.getPushConfig().toBuilder();
        URL url = endpoint(config.getPushEndpoint());
        String origin = url.getProtocol() + "://" + url.getHost() + (url.getPort() < 0 ? "" : ":" + url.getPort());
        if (config.hasOidcToken()) {
            // It is often the endpoint again.
            config.getOidcTokenBuilder().clearAudience();
        }
        return subscription.toBuilder()
                .setPushConfig(config.setPushEndpoint(origin))
                .build();
    }

    /** Whether push must never connect to this address, because a cloud may hand out its credentials there. */
    public static boolean isForbidden(InetAddress address) {
        if (address instanceof Inet6Address v6
                && InetAddresses.hasEmbeddedIPv4ClientAddress(v6)
                && isForbidden(InetAddresses.getEmbeddedIPv4ClientAddress(v6))) {
            return true;
        }
        return address.isLinkLocalAddress() || METADATA_SERVICES.contains(address);
    }

    /**
     * Reads an endpoint. Unlike a URI, a URL allows an underscore in its host, as containers' names often have.
     *
     * @throws BrokerException if it is not an address to push to
     */
    public static URL endpoint(String text) {
        if (text.length() > MAX_CHARS || !WEB_URL.matcher(text).lookingAt()) {
            throw invalidEndpoint(
                    "write it as http://HOST/PATH or https://HOST/PATH, in " + MAX_CHARS + " characters at most");
        }
        URL url;
        try {
            url = URI.create(new URI(text).toASCIIString()).toURL();
        } catch (URISyntaxException e) {
            throw invalidEndpoint("percent-encode or remove the character at position " + (e.getIndex() + 1));
        } catch (MalformedURLException e) {
            throw invalidEndpoint("check its host and port");
        }
        String host = url.getHost();
        if (host.isEmpty() || host.contains("%") || url.getPort() == 0 || url.getPort() > MAX_PORT) {
            throw invalidEndpoint("check its host and port");
        }
        if (InetAddresses.isUriInetAddress(host) && isForbidden(InetAddresses.forUriString(host))) {
            throw invalidEndpoint("its host is a link-local or metadata address, to which Serai never pushes");
        }
        return url;
    }

    static void check(Subscription subscription) {
        PushConfig config = subscription.getPushConfig();
        config.getAttributesMap().forEach((key, value) -> {
            if (!key.equals(VERSION) || !VERSIONS.contains(value)) {
                throw invalid("pushConfig.attributes may only hold x-goog-version: v1, v1beta2 or v1beta1, not "
                        + quoted(key) + " with this value.");
            }
        });
        if (config.hasOidcToken()) {
            checkToken(config.getOidcToken());
        }
        if (!pushes(subscription)) {
            return;
        }
        if (endpoint(config.getPushEndpoint()).getUserInfo() != null && config.hasOidcToken()) {
            throw invalid("pushConfig has an oidcToken, and credentials in its pushEndpoint, but a request has only"
                    + " one Authorization header: remove one of them.");
        }
        if (subscription.getEnableExactlyOnceDelivery()) {
            throw invalid("enableExactlyOnceDelivery works only with pull: remove it, or the pushConfig.");
        }
    }

    private static void checkToken(PushConfig.OidcToken token) {
        if (!EMAIL.matcher(token.getServiceAccountEmail()).matches()) {
            throw invalid("pushConfig.oidcToken.serviceAccountEmail must be an email address, such as"
                    + " pusher@example.com.");
        }
        if (token.getAudience().length() > MAX_CHARS) {
            throw invalid("pushConfig.oidcToken.audience is too long: use " + MAX_CHARS + " characters at most.");
        }
    }

    private static BrokerException invalidEndpoint(String fix) {
        return invalid("pushConfig.pushEndpoint is not valid: " + fix + ".");
    }
}

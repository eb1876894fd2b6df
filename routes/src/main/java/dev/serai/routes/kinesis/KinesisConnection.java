package dev.serai.routes.kinesis;

import dev.serai.routes.bridge.Setting;
import dev.serai.routes.bridge.Settings;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.apache.camel.component.aws2.kinesis.Kinesis2Configuration;
import org.apache.camel.component.aws2.kinesis.client.KinesisClientFactory;
import software.amazon.awssdk.core.Protocol;
import software.amazon.awssdk.core.SdkSystemSetting;
import software.amazon.awssdk.services.kinesis.KinesisClient;

/**
 * The connection settings of a Kinesis source or target. They are options of camel-aws2-kinesis, whose factory builds
 * the client.
 */
final class KinesisConnection {

    private static final Pattern URL = Pattern.compile("https?://[\\w.:\\[\\]-]+[\\w./-]*");

    private static final List<String> OPTIONS = List.of(
            "accessKey",
            "secretKey",
            "sessionToken",
            "useSessionCredentials",
            "profileCredentialsName",
            "useProfileCredentialsProvider",
            "useDefaultCredentialsProvider",
            "proxyHost",
            "proxyPort",
            "proxyProtocol",
            "trustAllCertificates",
            "cborEnabled",
            "region",
            "uriEndpointOverride",
            "overrideEndpoint");

    private final Kinesis2Configuration configuration = new Kinesis2Configuration();
    private final Map<String, Setting> options;
    private boolean emulator;

    KinesisConnection(Settings settings) {
        options = settings.options(OPTIONS);
        settings.find("region").ifPresent(region -> configuration.setRegion(region.text()));
        settings.find("endpoint").ifPresent(this::setEndpoint);
        options.forEach(this::set);

        // Camel ignores an option whose partner is missing, and would connect as someone else or some other way.
        needs("accessKey", "secretKey");
        needs("secretKey", "accessKey");
        needs("sessionToken", "accessKey");
        needs("proxyHost", "proxyPort");
        needs("proxyPort", "proxyHost");
        needs("proxyProtocol", "proxyHost");
        agrees("useSessionCredentials", options.containsKey("sessionToken"), "'sessionToken' is given");
        agrees("overrideEndpoint", configuration.isOverrideEndpoint(), "an endpoint is given");
        if (options.containsKey("profileCredentialsName")) {
            agrees("useProfileCredentialsProvider", true, "'profileCredentialsName' is given");
        }
        boolean keys = options.containsKey("accessKey");
        boolean profile = configuration.isUseProfileCredentialsProvider();
        if (keys && profile) {
            throw settings.error("The options give both an access key and a profile: keep one.");
        }
        if (keys || profile) {
            agrees("useDefaultCredentialsProvider", false, "no other credentials are given");
        }
    }

    /**
     * Whether the endpoint is an emulator such as kinesalite. It is taken for one if it uses plain HTTP, since AWS
     * itself has only HTTPS.
     */
    boolean isEmulator() {
        return emulator;
    }

    /** Whether both name one region and one endpoint. Their accounts may still differ. */
    boolean hasAddressOf(KinesisConnection other) {
        return Objects.equals(configuration.getRegion(), other.configuration.getRegion())
                && Objects.equals(configuration.getUriEndpointOverride(), other.configuration.getUriEndpointOverride());
    }

    KinesisClient open() {
        boolean cbor = options.containsKey("cborEnabled") ? configuration.isCborEnabled() : !emulator;
        // The SDK's only switch is a system property, which it reads while it builds a client. Any other client that
        // is built in that moment speaks JSON, which AWS accepts as well.
        String property = SdkSystemSetting.CBOR_ENABLED.property();
        synchronized (KinesisConnection.class) {
            if (cbor) {
                return KinesisClientFactory.getKinesisClient(configuration);
            }
            String before = System.setProperty(property, "false");
            try {
                return KinesisClientFactory.getKinesisClient(configuration);
            } finally {
                if (before == null) {
                    System.clearProperty(property);
                } else {
                    System.setProperty(property, before);
                }
            }
        }
    }

    private void set(String name, Setting value) {
        switch (name) {
            case "accessKey" -> configuration.setAccessKey(credential(value));
            case "secretKey" -> configuration.setSecretKey(credential(value));
            case "sessionToken" -> {
                configuration.setSessionToken(credential(value));
                configuration.setUseSessionCredentials(true);
            }
            case "profileCredentialsName" -> {
                configuration.setProfileCredentialsName(value.text());
                configuration.setUseProfileCredentialsProvider(true);
            }
            case "useProfileCredentialsProvider" -> configuration.setUseProfileCredentialsProvider(value.bool());
            // These follow from the other options. With no credentials the SDK makes a default chain for each client,
            // whereas Camel's switch would take the JVM's shared one, and closing the client would close that.
            case "useSessionCredentials", "overrideEndpoint", "useDefaultCredentialsProvider" -> value.bool();
            case "proxyHost" -> configuration.setProxyHost(value.text());
            case "proxyPort" -> configuration.setProxyPort((int) value.number(1, 65_535));
            case "proxyProtocol" ->
                configuration.setProxyProtocol(Protocol.valueOf(value.oneOf(List.of("HTTP", "HTTPS"))));
            case "trustAllCertificates" -> configuration.setTrustAllCertificates(value.bool());
            case "cborEnabled" -> configuration.setCborEnabled(value.bool());
            case "region" -> {
                if (configuration.getRegion() != null) {
                    throw value.error("The region is given twice: keep one.");
                }
                configuration.setRegion(value.text());
            }
            case "uriEndpointOverride" -> setEndpoint(value);
            default -> throw new AssertionError(name);
        }
    }

    private void setEndpoint(Setting endpoint) {
        if (configuration.isOverrideEndpoint()) {
            throw endpoint.error("The endpoint is given twice: keep one.");
        }
        String url = endpoint.text().strip();
        if (!URL.matcher(url).matches()) {
            throw endpoint.mustBe("a URL, such as http://localhost:4567");
        }
        configuration.setOverrideEndpoint(true);
        configuration.setUriEndpointOverride(url);
        emulator = url.startsWith("http:");
    }

    private static String credential(Setting setting) {
        String secret = setting.secret();
        if (secret.isBlank()) {
            throw setting.error("'" + setting.key() + "' is empty: give it a value, or remove it.");
        }
        return secret;
    }

    private void needs(String name, String partner) {
        Setting option = options.get(name);
        if (option != null && !options.containsKey(partner)) {
            throw option.error("'" + name + "' needs '" + partner + "' beside it.");
        }
    }

    private void agrees(String name, boolean expected, String condition) {
        Setting option = options.get(name);
        if (option != null && option.bool() != expected) {
            throw option.error("'" + name + "' contradicts the other settings: it is true when " + condition + ".");
        }
    }
}

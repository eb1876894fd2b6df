package dev.serai.routes.mqtt;

import com.google.common.net.HostAndPort;
import com.hivemq.client.mqtt.MqttVersion;
import com.hivemq.client.mqtt.datatypes.MqttTopicFilter;
import dev.serai.routes.bridge.CredentialFilter;
import dev.serai.routes.bridge.Setting;
import dev.serai.routes.bridge.Settings;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The checked settings of one MQTT bridge.
 *
 * @param tls null for plain TCP
 * @param version null to try 5 and then 3.1.1
 * @param clientId null to make one up, and keep it with the checkpoints
 */
record MqttSettings(
        HostAndPort server,
        @Nullable Tls tls,
        List<String> filters,
        @Nullable MqttVersion version,
        @Nullable String clientId,
        @Nullable String username,
        @Nullable String password,
        int keepAliveSeconds,
        long sessionExpirySeconds,
        CredentialFilter credentials) {

    static final long DEFAULT_SESSION_EXPIRY_SECONDS = Duration.ofDays(7).toSeconds();

    private static final List<String> OPTIONS = List.of(
            "username",
            "password",
            "clientId",
            "version",
            "keepAlive",
            "sessionExpiry",
            Tls.CA_FILE,
            Tls.KEY_STORE,
            Tls.KEY_STORE_PASSWORD);

    private static final Pattern URL = Pattern.compile("(?i)(?:(tcp|mqtt)|ssl|tls|mqtts)://([^\\s/?#@]+)/?");
    private static final int PLAIN_PORT = 1883;
    private static final int TLS_PORT = 8883;
    private static final long MAX_KEEP_ALIVE_SECONDS = 0xFFFF;
    private static final long MAX_SESSION_EXPIRY_SECONDS = 0xFFFF_FFFFL;

    static MqttSettings read(Settings settings) {
        Map<String, Setting> options = settings.options(OPTIONS);
        Function<String, Optional<Setting>> option = key -> Optional.ofNullable(options.get(key));
        if (options.containsKey("password") && !options.containsKey("username")) {
            throw settings.error("A password needs a 'username' beside it.");
        }
        Setting url = settings.get("url");
        Matcher parts = URL.matcher(url.text().strip());
        if (!parts.matches()) {
            throw badUrl(url);
        }
        boolean plain = parts.group(1) != null;
        if (plain) {
            Tls.refuseIn(options);
        }
        return new MqttSettings(
                server(url, parts.group(2)).withDefaultPort(plain ? PLAIN_PORT : TLS_PORT),
                plain ? null : Tls.read(options),
                filters(settings.get("topic")),
                option.apply("version").map(MqttSettings::version).orElse(null),
                option.apply("clientId").map(MqttSettings::clientId).orElse(null),
                option.apply("username").map(Setting::text).orElse(null),
                option.apply("password").map(Setting::secret).orElse(null),
                option.apply("keepAlive")
                        .map(given -> (int) seconds(given, MAX_KEEP_ALIVE_SECONDS))
                        .orElse(30),
                option.apply("sessionExpiry")
                        .map(given -> seconds(given, MAX_SESSION_EXPIRY_SECONDS))
                        .orElse(DEFAULT_SESSION_EXPIRY_SECONDS),
                CredentialFilter.of(settings));
    }

    /** Gives only the address, since the other fields include a password. */
    @Override
    public String toString() {
        return "the MQTT broker at " + server;
    }

    private static HostAndPort server(Setting url, String authority) {
        try {
            HostAndPort server = HostAndPort.fromString(authority).requireBracketsForIPv6();
            if (server.getHost().isEmpty()) {
                throw badUrl(url);
            }
            return server;
        } catch (IllegalArgumentException e) {
            throw badUrl(url);
        }
    }

    /** Does not repeat the URL, which may hold a password. */
    private static RuntimeException badUrl(Setting url) {
        return url.error("'url' must be tcp://HOST:PORT, or ssl://HOST:PORT for TLS. A username and a password go under"
                + " 'options'.");
    }

    private static List<String> filters(Setting topic) {
        List<String> filters = topic.list();
        for (Setting item : topic.items()) {
            try {
                MqttTopicFilter.of(item.text());
            } catch (IllegalArgumentException e) {
                throw item.error(String.valueOf(e.getMessage()));
            }
        }
        return filters.stream().distinct().toList();
    }

    private static MqttVersion version(Setting version) {
        return version.oneOf(List.of("5", "3.1.1")).equals("5") ? MqttVersion.MQTT_5_0 : MqttVersion.MQTT_3_1_1;
    }

    private static String clientId(Setting clientId) {
        if (clientId.text().isBlank()) {
            throw clientId.error("'clientId' is empty, and the broker keeps no session without one.");
        }
        return clientId.text();
    }

    /**
     * Refuses zero, which would mean never to notice a dead connection, or to lose what is sent while the bridge is
     * away.
     */
    private static long seconds(Setting duration, long max) {
        long seconds = duration.duration().toSeconds();
        if (seconds < 1 || seconds > max) {
            throw duration.mustBe("from 1s to " + max + "s");
        }
        return seconds;
    }
}

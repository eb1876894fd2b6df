package dev.serai.routes.mqtt;

import dev.serai.broker.internal.text.Amounts;
import java.time.Duration;
import java.util.Optional;
import java.util.regex.Pattern;

/** Writes the warnings about an MQTT broker whose limits may lose or reorder messages. */
final class BrokerLimits {

    /** Such as {@code ID-ats.iot.REGION.amazonaws.com}, with the forms for FIPS, for China and for IPv6. */
    private static final Pattern AWS_IOT =
            Pattern.compile("(?i).+\\.iot(-fips)?\\.[a-z0-9-]+\\.(amazonaws\\.com(\\.cn)?|api\\.aws)\\.?");

    private BrokerLimits() {}

    static Optional<String> order(String host) {
        return AWS_IOT.matcher(host).matches()
                ? Optional.of("AWS IoT Core does not keep the order of messages, and after each connection it mixes"
                        + " stored ones with new ones. Consumers must order them by a time in the payload.")
                : Optional.empty();
    }

    static Optional<String> sessionExpiry(MqttSettings settings, ProtocolClient.Accepted accepted) {
        Long granted = accepted.sessionExpirySeconds();
        if (granted != null && granted < settings.sessionExpirySeconds()) {
            return Optional.of(
                    "The broker keeps the session for only " + time(granted) + ", not "
                            + time(settings.sessionExpirySeconds())
                            + ", so a longer outage loses all that is queued. Raise its limit, or set 'sessionExpiry' to match.");
        }
        if (granted == null && AWS_IOT.matcher(settings.server().getHost()).matches()) {
            return Optional.of("By default AWS IoT Core keeps a session for only an hour, so a longer outage loses all"
                    + " that is queued. Use MQTT 5, in which it says for how long.");
        }
        if (granted == null && settings.sessionExpirySeconds() != MqttSettings.DEFAULT_SESSION_EXPIRY_SECONDS) {
            return Optional.of("'sessionExpiry' has no effect in MQTT 3.1.1, where the broker alone decides how long"
                    + " it keeps a session.");
        }
        return Optional.empty();
    }

    static String lostSession(MqttSettings settings, String clientId, ProtocolClient.Accepted accepted) {
        Long granted = accepted.sessionExpirySeconds();
        return "There is no session for the client '" + clientId + "' on " + settings
                + " any more, so what was sent while the bridge was away is lost."
                + (granted == null ? "" : " That broker keeps a session for " + time(granted) + ".");
    }

    static String skippedIds(long count) {
        return "The MQTT broker has skipped " + Amounts.count(count, "packet id") + ". If it is Mosquitto, it has"
                + " dropped messages that expired or did not fit in its queue: raise max_queued_messages. Another"
                + " broker may skip ids and lose nothing.";
    }

    static String fullWindow(int size) {
        return "The broker allows only " + Amounts.count(size, "message") + " in flight, and has had more waiting for"
                + " some time. It drops messages once its queue is full: raise its limits on those in flight and on"
                + " those queued.";
    }

    private static String time(long seconds) {
        return Amounts.duration(Duration.ofSeconds(seconds));
    }
}

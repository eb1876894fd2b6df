package dev.serai.server.push;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import com.google.protobuf.util.Timestamps;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.PushConfig;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.Delivery;
import dev.serai.broker.internal.rules.PushRules;
import dev.serai.server.api.JsonText;
import dev.serai.server.api.StallTimer;
import java.io.IOException;
import java.net.URL;
import java.net.URLDecoder;
import java.util.Base64;
import org.apache.hc.core5.http.ContentType;
import org.apache.hc.core5.http.HttpHeaders;
import org.apache.hc.core5.http.HttpHost;
import org.apache.hc.core5.http.HttpRequest;
import org.apache.hc.core5.http.Method;
import org.apache.hc.core5.http.message.BasicHttpRequest;
import org.apache.hc.core5.http.nio.AsyncRequestProducer;
import org.apache.hc.core5.http.nio.support.BasicRequestProducer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Builds the HTTP requests of one push subscription, for one version of its settings. Only one thread may use it at a
 * time.
 */
final class PushRequestFactory {

    private static final Logger LOG = LoggerFactory.getLogger(PushRequestFactory.class);

    private final Subscription subscription;
    private final URL url;
    private final TokenIssuer.@Nullable Token token;
    private boolean warnedOfHeader;

    PushRequestFactory(Subscription subscription, TokenIssuer issuer) {
        this.subscription = subscription;
        PushConfig config = subscription.getPushConfig();
        url = PushRules.endpoint(config.getPushEndpoint());
        String audience = config.getOidcToken().getAudience();
        token = config.hasOidcToken()
                ? issuer.tokenFor(
                        config.getOidcToken().getServiceAccountEmail(),
                        audience.isEmpty() ? config.getPushEndpoint() : audience)
                : null;
    }

    Subscription subscription() {
        return subscription;
    }

    /** May block while it gets a token. */
    AsyncRequestProducer create(Delivery delivery, StallTimer bodyTimer) throws IOException {
        HttpHost host = new HttpHost(url.getProtocol(), url.getHost().replaceAll("[\\[\\]]", ""), url.getPort());
        HttpRequest request =
                new BasicHttpRequest(Method.POST, host, (url.getPath().isEmpty() ? "/" : "") + url.getFile());
        authorize(request);
        PushConfig config = subscription.getPushConfig();
        PushBody body;
        if (config.hasNoWrapper()) {
            ByteString data = delivery.message().getData();
            body = new PushBody(data.newInput(), data.size(), bodyTimer);
            if (config.getNoWrapper().getWriteMetadata()) {
                writeMetadata(delivery, request);
            }
        } else {
            JsonText envelope = PushEnvelopes.of(subscription, delivery);
            body = new PushBody(envelope.bytes().openStream(), envelope.size(), bodyTimer);
            request.addHeader(HttpHeaders.CONTENT_TYPE, ContentType.APPLICATION_JSON.getMimeType());
        }
        return new BasicRequestProducer(request, body);
    }

    private void authorize(HttpRequest request) throws IOException {
        if (token != null) {
            request.addHeader(HttpHeaders.AUTHORIZATION, "Bearer " + token.current());
        } else if (url.getUserInfo() != null) {
            // Outside a query, a plus sign does not stand for a space.
            String given = URLDecoder.decode(url.getUserInfo().replace("+", "%2B"), UTF_8);
            byte[] credentials = (given.contains(":") ? given : given + ":").getBytes(UTF_8);
            request.addHeader(
                    HttpHeaders.AUTHORIZATION, "Basic " + Base64.getEncoder().encodeToString(credentials));
        }
    }

    private void writeMetadata(Delivery delivery, HttpRequest request) {
        PubsubMessage message = delivery.message();
        request.addHeader("x-goog-pubsub-subscription-name", subscription.getName());
        request.addHeader("x-goog-pubsub-message-id", message.getMessageId());
        request.addHeader("x-goog-pubsub-publish-time", Timestamps.toString(message.getPublishTime()));
        if (subscription.hasDeadLetterPolicy()) {
            request.addHeader("x-goog-pubsub-delivery-attempt", delivery.attempt());
        }
        if (!AttributeHeaders.allowsValue(message.getOrderingKey())) {
            warnOfOmittedHeader(message);
        } else if (!message.getOrderingKey().isEmpty()) {
            request.addHeader("x-goog-pubsub-ordering-key", message.getOrderingKey());
        }
        message.getAttributesMap().forEach((name, value) -> {
            if (AttributeHeaders.allowsName(name) && AttributeHeaders.allowsValue(value)) {
                request.addHeader(name, value);
            } else {
                warnOfOmittedHeader(message);
            }
        });
    }

    private void warnOfOmittedHeader(PubsubMessage message) {
        if (!warnedOfHeader) {
            warnedOfHeader = true;
            LOG.warn(
                    "{} pushes message {} without an attribute or ordering key that cannot safely be a header, and will"
                            + " not say so again. Without noWrapper, a push carries them all.",
                    subscription.getName(),
                    message.getMessageId());
        }
    }
}

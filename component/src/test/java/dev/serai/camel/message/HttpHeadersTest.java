package dev.serai.camel.message;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import dev.serai.camel.PubsubConstants;
import dev.serai.camel.testing.RouteTestSupport;
import java.util.HashMap;
import java.util.Map;
import org.apache.camel.Exchange;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What an HTTP consumer or producer leaves among the headers, and what it would take from them. */
class HttpHeadersTest extends RouteTestSupport {

    /** A browser's request, by way of a CDN, a load balancer with a login, and a service mesh. */
    private static final Map<String, String> TRANSPORT = headers("""
            Connection: keep-alive
            Content-Length: 5
            accept-encoding: gzip, deflate, br, zstd
            accept-language: en-GB,en;q=0.9
            priority: u=1, i
            referer: https://shop.example/cart?session=secret
            sec-ch-ua-platform: "Linux"
            sec-fetch-site: same-origin
            user-agent: Mozilla/5.0 (X11; Linux x86_64)
            CF-Connecting-IP: 203.0.113.7
            Via: 1.1 google
            Forwarded: for=203.0.113.7;proto=https
            X-Forwarded-For: 203.0.113.7
            X-Forwarded-Client-Cert: Hash=1f
            X-Original-URI: /orders?api_key=secret
            X-HTTP-Method-Override: DELETE
            x-envoy-original-path: /orders?api_key=secret""");

    private static final Map<String, String> CREDENTIALS = headers("""
            Authorization: Bearer secret
            X-API-KEY: secret
            x-xsrf-token: secret
            X-Amzn-Oidc-Accesstoken: secret
            Cf-Access-Jwt-Assertion: secret
            access_token: secret
            api_key: secret""");

    private static final Map<String, String> OWN = headers("""
            pageToken: 7
            Idempotency-Key: 8
            X-Request-Id: 9
            X-Hub-Signature-256: sha256=1f
            Content-Encoding: gzip
            Content-Type: application/json""");

    private static final Map<String, String> COMMON_WORDS =
            Map.of("priority", "high", "origin", "LHR", "date", "2026-03-04", "range", "short", "via", "Dubai");

    /** An application's own values for these look just like HTTP's. */
    private static final Map<String, String> AMBIGUOUS = headers("""
            host: shop.example
            origin: https://shop.example
            accept: application/json, */*
            date: Wed, 04 Mar 2026 05:06:07 GMT""");

    @BeforeEach
    void subscribeToCopies() {
        subscribe("archive", "copies");
    }

    private static Map<String, String> headers(String lines) {
        return Splitter.on('\n')
                .withKeyValueSeparator(Splitter.on(": ").limit(2))
                .split(lines);
    }

    private static Map<String, String> everything() {
        Map<String, String> all = new HashMap<>(OWN);
        all.putAll(TRANSPORT);
        all.putAll(CREDENTIALS);
        return all;
    }

    private Map<String, String> published(String options, Map<String, String> headers) throws InterruptedException {
        camel.start();
        template().sendBodyAndHeaders("pubsub:copies" + options, "order", new HashMap<>(headers));
        return takeOne("archive").getAttributesMap();
    }

    private static Map<String, String> request(Map<String, String> headers) {
        Map<String, String> request = new HashMap<>(headers);
        AMBIGUOUS.forEach(request::putIfAbsent);
        request.put(Exchange.HTTP_URL, "https://shop.example/orders");
        return request;
    }

    @Test
    void ofARequestOnlyTheApplicationsOwnHeadersArePublished() throws Exception {
        assertThat(published("", request(everything()))).isEqualTo(OWN);
    }

    @Test
    void aRequestIsKnownEvenOnceCamelsHeadersAreRemoved() throws Exception {
        assertThat(published("", Map.of("host", "shop.example", "User-Agent", "curl/8")))
                .isEmpty();
    }

    @Test
    void allowedHeadersArePublished() throws Exception {
        assertThat(published("?allowedHeaders=x-api-key,host,User-Agent", request(everything())))
                .containsKeys("X-API-KEY", "host", "user-agent")
                .hasSize(OWN.size() + 3);
    }

    @Test
    void aCommonWordWithAValueOfTheApplicationsOwnIsPublished() throws Exception {
        assertThat(published("", request(COMMON_WORDS))).isEqualTo(COMMON_WORDS);
        assertThat(published("", AMBIGUOUS)).isEqualTo(AMBIGUOUS);
    }

    @Test
    void aRequestsHeaderThatCannotBeAnAttributeDoesNotFailThePublish() throws Exception {
        Map<String, String> headers =
                Map.of("X-Context", "x".repeat(1500), "n".repeat(257), "x", "", "x", "fits", "x".repeat(1024));
        assertThat(published("", request(headers))).containsOnlyKeys("fits");
    }

    @Test
    void norDoesOneOfAResponse() throws Exception {
        assertThat(published("", Map.of(Exchange.HTTP_RESPONSE_CODE, "200", "Link", "x".repeat(1500))))
                .isEmpty();
    }

    @Test
    void aResponsesDateIsNotPublished() throws Exception {
        Map<String, String> headers = new HashMap<>(AMBIGUOUS);
        headers.put(Exchange.HTTP_RESPONSE_CODE, "200");

        assertThat(published("", headers)).containsOnlyKeys("host", "origin", "accept");
    }

    @Test
    void aConsumersHttpCallGetsNoCredentialOrTransportHeaderFromAPublisher() throws Exception {
        start(r -> r.from(BILLING + "&allowedHeaders=api_key").process(record));
        publishWith(everything());

        Map<String, Object> headers = next().getMessage().getHeaders();
        assertThat(headers.keySet())
                .filteredOn(name -> !name.startsWith("Camel") && !OWN.containsKey(name))
                .containsExactly("api_key");
        assertThat(headers).containsAllEntriesOf(OWN).containsEntry(PubsubConstants.ATTRIBUTES, everything());
    }

    @Test
    void aRouteBetweenTopicsKeepsWhatMayBeTheApplicationsOwn() throws Exception {
        start(r -> r.from(BILLING).to("pubsub:copies"));
        Map<String, String> attributes = everything();
        attributes.putAll(AMBIGUOUS);
        publishWith(attributes);

        assertThat(takeOne("archive").getAttributesMap())
                .containsAllEntriesOf(OWN)
                .containsAllEntriesOf(AMBIGUOUS)
                .hasSize(OWN.size() + AMBIGUOUS.size());
    }

    @Test
    void aSagaIsNeitherChosenByAPublisherNorPublished() throws Exception {
        start(r -> r.from(BILLING).process(record));
        publishWith(Map.of("long-running-action", "another"));

        assertThat(next().getMessage().getHeader(Exchange.SAGA_LONG_RUNNING_ACTION))
                .isNull();
        assertThat(published("", Map.of(Exchange.SAGA_LONG_RUNNING_ACTION, "ours")))
                .isEmpty();
    }
}

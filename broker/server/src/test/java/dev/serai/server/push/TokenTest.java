package dev.serai.server.push;

import static dev.serai.broker.BrokerException.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.api.client.http.LowLevelHttpRequest;
import com.google.api.client.testing.http.MockHttpTransport;
import com.google.api.client.testing.http.MockLowLevelHttpRequest;
import com.google.api.client.testing.http.MockLowLevelHttpResponse;
import com.google.auth.oauth2.AccessToken;
import com.google.auth.oauth2.GoogleCredentials;
import com.google.protobuf.util.FieldMaskUtil;
import com.nimbusds.jose.crypto.RSASSAVerifier;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.RSAKey;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import dev.serai.broker.internal.topology.Topology;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TokenTest extends PushFixture {

    @Test
    void aTokenVerifiesAgainstAKeyThatIsMadeLateAndKept() throws Exception {
        create(hook(to("/in").setOidcToken(account())));
        assertThat(await(broker.state().list("", "", 1))).isEmpty();
        publish(message("hi"));
        Request request = next();
        request.answer(204);
        awaitDrained();
        SignedJWT token = SignedJWT.parse(request.token());

        clock.jump(Duration.ofMinutes(31));
        publish(message("later"));
        JWTClaimsSet later = SignedJWT.parse(next().token()).getJWTClaimsSet();
        push.close(Duration.ZERO);
        push = PushService.start(broker, options, pendingPublishes);

        RSAKey key = JWKSet.parse(push.jwks())
                .getKeyByKeyId(token.getHeader().getKeyID())
                .toRSAKey();
        assertThat(key.isPrivate()).isFalse();
        assertThat(token.verify(new RSASSAVerifier(key))).isTrue();
        assertThat(token.getPayload().toJSONObject())
                .containsEntry("iss", "https://accounts.google.com")
                .containsEntry("aud", url("/in"))
                .containsEntry("email", "pusher@example.com")
                .containsEntry("email_verified", true)
                .containsEntry("azp", token.getJWTClaimsSet().getSubject())
                .containsEntry("iat", START.getEpochSecond())
                .containsEntry("exp", START.getEpochSecond() + 3_600);
        assertThat(later.getClaim("iat")).isNotEqualTo(token.getJWTClaimsSet().getClaim("iat"));
    }

    @Test
    void googlesTokensGoOnlyWhereTheFileSaysAndTheirAbsenceUsesNoAttempt(@TempDir Path dir) throws Exception {
        Topology file = Topology.read(Files.writeString(dir.resolve("serai.yaml"), """
                project: shop
                topics:
                  dead:
                  orders:
                    subscriptions:
                      hook:
                        ackDeadlineSeconds: 600
                        deadLetterPolicy: {deadLetterTopic: dead}
                        pushConfig: {pushEndpoint: "URL", oidcToken: {serviceAccountEmail: pusher@example.com}}
                """.replace("URL", url("/in"))));
        AtomicInteger asked = new AtomicInteger();
        PushOptions google = options.withGoogleTokens(file, (email, audience) -> () -> {
            if (asked.incrementAndGet() == 1) {
                throw new IOException("Try later");
            }
            return "from-google";
        });
        push.close();
        file.applyTo(broker);
        push = PushService.start(broker, google, pendingPublishes);
        publish(message("hi"));

        Request request = nextInTime();
        assertThat(request.token()).isEqualTo("from-google");
        assertThat(request.json().get("deliveryAttempt").getAsInt()).isEqualTo(1);

        await(broker.updateSubscription(
                hook(to("/elsewhere").setOidcToken(account())).build(), FieldMaskUtil.fromString("push_config")));
        eventually(() -> {
            publish(message("probe"));
            Request probe = next();
            probe.answer(204);
            boolean moved = probe.exchange().getRequestURI().getPath().equals("/elsewhere");
            assertThat(probe.token().equals("from-google")).isNotEqualTo(moved);
            return moved;
        });
        assertThat(google.googleTokensFor(
                        hook(to("/in").setOidcToken(account().setAudience("x"))).build()))
                .isEmpty();
        assertThat(google.googleTokensFor(hook(to("/in").setOidcToken(account()))
                        .setName(HOOK + "2")
                        .build()))
                .isEmpty();
    }

    @Test
    void googleIsAskedOnceToImpersonateTheAccount() throws IOException {
        String token = encode("{\"alg\":\"RS256\"}") + "." + encode("{\"exp\":9999999999}") + ".c2ln";
        MockLowLevelHttpRequest request = new MockLowLevelHttpRequest()
                .setResponse(new MockLowLevelHttpResponse().setContent("{\"token\":\"" + token + "\"}"));
        AtomicInteger calls = new AtomicInteger();
        MockHttpTransport google = new MockHttpTransport() {
            @Override
            public LowLevelHttpRequest buildRequest(String method, String url) {
                calls.incrementAndGet();
                return request.setUrl(url);
            }
        };
        TokenIssuer.Token issued = new GoogleTokenIssuer(
                        () -> GoogleCredentials.create(new AccessToken("dummy", null)), () -> google)
                .tokenFor("pusher@example.com", "https://service.example");

        assertThat(issued.current()).isEqualTo(token).isEqualTo(issued.current());
        assertThat(calls).hasValue(1);
        assertThat(request.getUrl()).endsWith("/serviceAccounts/pusher@example.com:generateIdToken");
        assertThat(request.getContentAsString()).contains("https://service.example", "\"includeEmail\":true");
    }

    private static String encode(String json) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(json.getBytes(UTF_8));
    }
}

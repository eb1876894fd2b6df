package dev.serai.server.push;

import static dev.serai.broker.BrokerException.await;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Suppliers;
import com.google.common.hash.Hashing;
import com.google.protobuf.ByteString;
import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JOSEObjectType;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.crypto.RSASSASigner;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.KeyUse;
import com.nimbusds.jose.jwk.RSAKey;
import com.nimbusds.jose.jwk.gen.RSAKeyGenerator;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.Leadership;
import dev.serai.broker.StateStore;
import java.io.IOException;
import java.text.ParseException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * Issues OIDC tokens with Google's claims. The signing key is made at its first use, and kept in the broker's state.
 */
final class LocalTokenIssuer implements TokenIssuer {

    private static final String STATE_KEY = "push/signing-key";
    private static final int KEY_BITS = 2048;
    private static final long LIFETIME_SECONDS = 3_600;

    /** So that an endpoint written for Pub/Sub needs only another address for the keys. */
    private static final String ISSUER = "https://accounts.google.com";

    private final BrokerClock clock;
    private final Supplier<RSAKey> key;

    LocalTokenIssuer(Broker broker, BrokerClock clock) {
        this.clock = clock;
        key = Suppliers.memoize(() -> sharedKey(broker));
    }

    String jwks() {
        return new JWKSet(key.get().toPublicJWK()).toString();
    }

    @Override
    public Token tokenFor(String email, String audience) {
        return new Token() {
            private String token = "";
            private long issued;

            @Override
            public String current() throws IOException {
                long now = TimeUnit.MILLISECONDS.toSeconds(clock.wallMillis());
                if (token.isEmpty() || now < issued || now >= issued + LIFETIME_SECONDS / 2) {
                    token = sign(email, audience, now);
                    issued = now;
                }
                return token;
            }
        };
    }

    private String sign(String email, String audience, long now) throws IOException {
        String accountId =
                Long.toUnsignedString(Hashing.sha256().hashString(email, UTF_8).asLong());
        SignedJWT token = new SignedJWT(
                new JWSHeader.Builder(JWSAlgorithm.RS256)
                        .keyID(key.get().getKeyID())
                        .type(JOSEObjectType.JWT)
                        .build(),
                new JWTClaimsSet.Builder()
                        .issuer(ISSUER)
                        .audience(audience)
                        .subject(accountId)
                        .claim("azp", accountId)
                        .claim("email", email)
                        .claim("email_verified", true)
                        .claim("iat", now)
                        .claim("exp", now + LIFETIME_SECONDS)
                        .build());
        try {
            token.sign(new RSASSASigner(key.get()));
        } catch (JOSEException e) {
            throw new IOException("Signing failed", e);
        }
        return token.serialize();
    }

    /** Servers that share a broker, in this JVM or in a cluster, must not each make a key. */
    private static synchronized RSAKey sharedKey(Broker broker) {
        if (await(broker.state().get(STATE_KEY)).isPresent()) {
            return loadOrCreate(broker.state());
        }
        try (Leadership leadership = await(broker.lead("push-signing-key"))) {
            return loadOrCreate(leadership.state());
        }
    }

    private static RSAKey loadOrCreate(StateStore state) {
        try {
            Optional<ByteString> stored = await(state.get(STATE_KEY));
            if (stored.isPresent()) {
                return RSAKey.parse(stored.get().toStringUtf8());
            }
            RSAKey made = new RSAKeyGenerator(KEY_BITS)
                    .keyUse(KeyUse.SIGNATURE)
                    .algorithm(JWSAlgorithm.RS256)
                    .keyIDFromThumbprint(true)
                    .generate();
            await(state.write(List.of(new StateStore.Change(STATE_KEY, ByteString.copyFromUtf8(made.toJSONString())))));
            return made;
        } catch (ParseException | JOSEException e) {
            throw new IllegalStateException("The key that signs push tokens cannot be read or made", e);
        }
    }
}

package dev.serai.server.push;

import com.google.pubsub.v1.PushConfig;
import com.google.pubsub.v1.Subscription;
import com.google.rpc.Code;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.topology.Topology;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The settings of a {@link PushService}: its clock, and who signs its tokens. It is immutable. */
public final class PushOptions {

    /** The machine's clock, and every token signed by the broker's own key. */
    public static final PushOptions DEFAULTS = new PushOptions(BrokerClock.SYSTEM, null, Map.of());

    private final BrokerClock clock;
    private final @Nullable TokenIssuer googleIssuer;
    private final Map<String, PushConfig> trustedConfigs;

    private PushOptions(BrokerClock clock, @Nullable TokenIssuer googleIssuer, Map<String, PushConfig> trustedConfigs) {
        this.clock = clock;
        this.googleIssuer = googleIssuer;
        this.trustedConfigs = trustedConfigs;
    }

    /** Times backoff, deadlines and tokens by this clock, which should be the broker's. */
    public PushOptions withClock(BrokerClock clock) {
        return new PushOptions(clock, googleIssuer, trustedConfigs);
    }

    /**
     * Gets tokens from Google, with application default credentials, for the subscriptions that push exactly as this
     * file says. Any other, which a client may have created or changed, gets a token signed by the broker's own key.
     *
     * @throws BrokerException if Google's library is missing
     */
    public PushOptions withGoogleTokens(Topology file) {
        try {
            Class.forName(
                    "com.google.auth.oauth2.GoogleCredentials",
                    false,
                    getClass().getClassLoader());
        } catch (ClassNotFoundException e) {
            throw new BrokerException(
                    Code.FAILED_PRECONDITION,
                    "Tokens from Google need com.google.auth:google-auth-library-oauth2-http: add it to the"
                            + " application's dependencies.");
        }
        return withGoogleTokens(file, GoogleTokenIssuer.applicationDefault());
    }

    PushOptions withGoogleTokens(Topology file, TokenIssuer issuer) {
        return new PushOptions(clock, issuer, file.pushConfigs());
    }

    BrokerClock clock() {
        return clock;
    }

    Optional<TokenIssuer> googleTokensFor(Subscription subscription) {
        return subscription.getPushConfig().equals(trustedConfigs.get(subscription.getName()))
                ? Optional.ofNullable(googleIssuer)
                : Optional.empty();
    }
}

package dev.serai.server.push;

import com.google.api.client.http.javanet.NetHttpTransport;
import com.google.auth.ServiceAccountSigner;
import com.google.auth.http.HttpTransportFactory;
import com.google.auth.oauth2.GoogleCredentials;
import com.google.auth.oauth2.IdTokenCredentials;
import com.google.auth.oauth2.IdTokenProvider;
import com.google.auth.oauth2.ImpersonatedCredentials;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Gets OIDC tokens that Google signs: for the credentials' own service account, or for one that they may impersonate.
 */
record GoogleTokenIssuer(Source source, HttpTransportFactory transport) implements TokenIssuer {

    private static final List<String> SCOPES = List.of("https://www.googleapis.com/auth/cloud-platform");

    /** Without these, a token lacks the email that endpoints check. */
    private static final List<IdTokenProvider.Option> WITH_EMAIL =
            List.of(IdTokenProvider.Option.FORMAT_FULL, IdTokenProvider.Option.INCLUDE_EMAIL);

    interface Source {
        GoogleCredentials find() throws IOException;
    }

    static TokenIssuer applicationDefault() {
        return new GoogleTokenIssuer(GoogleCredentials::getApplicationDefault, NetHttpTransport::new);
    }

    @Override
    public Token tokenFor(String email, String audience) {
        return new Token() {
            private @Nullable IdTokenCredentials credentials;

            @Override
            public String current() throws IOException {
                if (credentials == null) {
                    credentials = IdTokenCredentials.newBuilder()
                            .setIdTokenProvider(providerFor(email))
                            .setTargetAudience(audience)
                            .setOptions(WITH_EMAIL)
                            .build();
                }
                credentials.refreshIfExpired();
                return credentials.getIdToken().getTokenValue();
            }
        };
    }

    private IdTokenProvider providerFor(String email) throws IOException {
        GoogleCredentials own = source.find();
        if (own instanceof IdTokenProvider provider
                && own instanceof ServiceAccountSigner account
                && email.equals(account.getAccount())) {
            return provider;
        }
        return ImpersonatedCredentials.newBuilder()
                .setSourceCredentials(own.createScoped(SCOPES))
                .setTargetPrincipal(email)
                .setScopes(SCOPES)
                .setHttpTransportFactory(transport)
                .build();
    }
}

package dev.serai.server.push;

import java.io.IOException;

/** A source of OIDC tokens for push requests. */
interface TokenIssuer {

    /** The token of one account for one audience, for one thread at a time. */
    interface Token {

        /** Renews the token if it is old, which may block. */
        String current() throws IOException;
    }

    /** Does no work until the token is asked for. */
    Token tokenFor(String email, String audience);
}

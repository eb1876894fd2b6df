package dev.serai.camel;

import dev.serai.broker.spi.BrokerServer;

/** The server that a component's {@code listen} option has started. It stops with the component. */
public final class PubsubServer {

    private final BrokerServer server;

    PubsubServer(BrokerServer server) {
        this.server = server;
    }

    /** The port that it listens on. */
    public int port() {
        return server.port();
    }

    /** The JSON Web Key Set that verifies the tokens of its push requests. The first call may block. */
    public String jwks() {
        return server.jwks();
    }
}

package dev.serai.server;

import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.broker.spi.BrokerServer;
import dev.serai.server.api.Access;
import dev.serai.server.api.ServerTimeouts;
import dev.serai.server.grpc.GrpcServer;
import dev.serai.server.push.PushOptions;
import dev.serai.server.push.PushService;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Starts a gRPC server together with push delivery. The broker finds it through {@link java.util.ServiceLoader}, so
 * that other modules need not depend on this one.
 */
public final class ServerProvider implements BrokerServer.Provider {

    private record RunningServer(GrpcServer grpc, PushService push) implements BrokerServer {
        @Override
        public int port() {
            return grpc.port();
        }

        @Override
        public String jwks() {
            return push.jwks();
        }

        @Override
        public Map<String, Map<String, Long>> pushRequestCounts() {
            return push.requestCounts();
        }

        @Override
        public @Nullable BrokerException failure() {
            BrokerException ofCalls = grpc.failure();
            return ofCalls != null ? ofCalls : push.failure();
        }

        @Override
        public void close() {
            try (push) {
                grpc.close();
            }
        }
    }

    /** For {@link java.util.ServiceLoader}. */
    public ServerProvider() {}

    @Override
    public BrokerServer start(Broker broker, BrokerServer.Settings settings) {
        String token = settings.token() != null ? settings.token() : System.getenv(Access.TOKEN_VARIABLE);
        Access access = Access.of(settings.host(), token, settings.allowAnonymous(), List.of());
        PushOptions pushOptions = settings.googleTokensFor() == null
                ? PushOptions.DEFAULTS
                : PushOptions.DEFAULTS.withGoogleTokens(settings.googleTokensFor());
        GrpcServer grpc = GrpcServer.start(
                broker, settings.project(), access, settings.port(), ServerTimeouts.DEFAULT, MemoryBudget.ofProcess());
        try {
            return new RunningServer(grpc, PushService.start(broker, pushOptions, grpc.pendingPublishes()));
        } catch (RuntimeException e) {
            grpc.close();
            throw e;
        }
    }
}

package dev.serai.camel.testing;

import com.google.common.base.Splitter;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerOptions;
import dev.serai.broker.Brokers;
import dev.serai.interop.LocalKafka;
import dev.serai.server.grpc.GrpcServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.kafka.common.test.KafkaClusterTestKit;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.Extension;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContextProvider;

/** Runs a {@link BackendTest} once for each backend, and opens its broker there. */
final class BackendExtension implements TestTemplateInvocationContextProvider {

    private static final ExtensionContext.Namespace NAMESPACE = ExtensionContext.Namespace.create(BackendTest.class);

    private static final List<Backend> ENABLED = Splitter.on(',')
            .splitToStream(System.getProperty("serai.test.backends", "MEMORY"))
            .map(Backend::valueOf)
            .toList();

    @Override
    public boolean supportsTestTemplate(ExtensionContext context) {
        return true;
    }

    @Override
    public boolean mayReturnZeroTestTemplateInvocationContexts(ExtensionContext context) {
        return true;
    }

    @Override
    public Stream<TestTemplateInvocationContext> provideTestTemplateInvocationContexts(ExtensionContext context) {
        return Arrays.stream(context.getRequiredTestMethod()
                        .getAnnotation(BackendTest.class)
                        .value())
                .filter(ENABLED::contains)
                .map(Invocation::new);
    }

    private record Invocation(Backend backend) implements TestTemplateInvocationContext, BeforeEachCallback {

        @Override
        public String getDisplayName(int invocationIndex) {
            return backend.name();
        }

        @Override
        public List<Extension> getAdditionalExtensions() {
            return List.of(this);
        }

        @Override
        public void beforeEach(ExtensionContext context) throws IOException {
            RouteTestSupport test = (RouteTestSupport) context.getRequiredTestInstance();
            // JUnit closes what a store holds after the test, in reverse order.
            ExtensionContext.Store store = context.getStore(NAMESPACE);
            Path data = Files.createTempDirectory("serai-");
            store.put(data, (AutoCloseable)
                    () -> MoreFiles.deleteRecursively(data, RecursiveDeleteOption.ALLOW_INSECURE));
            BrokerOptions options = BrokerOptions.DEFAULTS.withClock(test.clock).withDataDirectory(data);
            switch (backend) {
                case MEMORY -> test.broker = Brokers.open("memory:", options);
                case FILE -> test.broker = Brokers.open("file:" + data, options);
                case REMOTE -> {
                    test.statusSource = Brokers.open("memory:", options);
                    store.put(Broker.class, test.statusSource);
                    GrpcServer server = GrpcServer.start(test.statusSource, "127.0.0.1", 0);
                    store.put(GrpcServer.class, server);
                    test.broker = Brokers.open("grpc://127.0.0.1:" + server.port(), options);
                }
                case KAFKA -> {
                    test.broker = Brokers.open(
                            "kafka://" + sharedKafka(context).bootstrapServers()
                                    + "?clockLag=36500d&partitions=1&namespace=" + UUID.randomUUID(),
                            options);
                    test.statusSource = test.broker;
                }
            }
        }
    }

    private static KafkaClusterTestKit sharedKafka(ExtensionContext context) {
        return context.getRoot()
                .getStore(NAMESPACE)
                .computeIfAbsent(KafkaClusterTestKit.class, unused -> startKafka(), KafkaClusterTestKit.class);
    }

    private static KafkaClusterTestKit startKafka() {
        try {
            return LocalKafka.start(Map.of());
        } catch (Exception e) {
            throw new IllegalStateException("Kafka did not start", e);
        }
    }
}

package dev.serai.routes.bridge;

import com.google.common.base.Suppliers;
import dev.serai.broker.Broker;
import dev.serai.broker.internal.yaml.YamlNode;
import dev.serai.camel.PubsubComponent;
import dev.serai.routes.bridge.SourceType.Library;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.camel.CamelContext;
import org.apache.camel.RuntimeCamelException;

/**
 * One bridge of a serai.yaml, for a caller that starts and stops it by itself. It is public only for the sake of
 * migrations.
 */
public final class DeclaredBridge {

    /** A bridge that has been started. Closing it removes its route. */
    public final class Running implements AutoCloseable {
        private final CompletableFuture<Intake> firstSession = new CompletableFuture<>();
        private final Supplier<Intake> checkpoints = Suppliers.memoize(this::closedSession);

        private Running() {}

        /** Its status. */
        public BridgeStatus status() {
            return bridge().tracker().status();
        }

        /**
         * The first session of a bridge in. It begins once the topic would keep messages and no other node leads the
         * bridge.
         */
        public CompletableFuture<Intake> intake() {
            return firstSession.copy();
        }

        /**
         * A closed session, which can read the checkpoints of a bridge in, whichever node leads it. It stores nothing.
         */
        public Intake checkpoints() {
            return checkpoints.get();
        }

        private Intake closedSession() {
            Bridge bridge = bridge();
            PubsubComponent pubsub = camel.getComponent("pubsub", PubsubComponent.class);
            BridgeContext context = new Direction.Host(camel, pubsub.activeBroker(), pubsub.activeProject())
                    .context(bridge, BridgeContext.NO_TOPIC);
            SourceSession closed = new SourceSession(context, new LoopGuard(context), commit -> {});
            closed.stop();
            closed.close();
            return closed;
        }

        private Bridge bridge() {
            return Bridge.of(camel.getRoute(Bridges.routeId(name()))).orElseThrow();
        }

        @Override
        public void close() {
            try {
                camel.getRouteController().stopRoute(Bridges.routeId(name()));
                camel.removeRoute(Bridges.routeId(name()));
            } catch (Exception e) {
                throw RuntimeCamelException.wrapRuntimeException(e);
            }
        }
    }

    private final BridgeDefinition definition;
    private final CamelContext camel;

    private DeclaredBridge(BridgeDefinition definition, CamelContext camel) {
        this.definition = definition;
        this.camel = camel;
    }

    /** The bridges of a file, in its order. They will run in this context, on its {@code pubsub} component. */
    public static List<DeclaredBridge> allOf(YamlNode file, CamelContext camel) {
        return Bridges.of(file).definitions().stream()
                .map(definition -> new DeclaredBridge(definition, camel))
                .toList();
    }

    /** Its name. */
    public String name() {
        return definition.name();
    }

    /** The external system that it reads or writes, such as {@code kafka}. */
    public String system() {
        return definition.type().name();
    }

    /** Whether it goes from a subscription to that system. */
    public boolean isOut() {
        return definition.type() instanceof TargetType;
    }

    /** The topic that it feeds or the subscription that it reads, as the file names it. */
    public String resource() {
        return definition.resource().text();
    }

    /** The settings of its source or target, which this method checks first. */
    public Settings settings() {
        var unused = definition.createDirection(camel);
        return definition.settings();
    }

    /** Whether this is a bridge out that writes to what a bridge in reads, as their names and addresses show. */
    public boolean writesToSourceOf(DeclaredBridge in) {
        return namesSourceOf(in) && target().isReadBy(in.settings());
    }

    /** Whether this is a bridge out whose target has the name of what a bridge in reads, at any address. */
    public boolean namesSourceOf(DeclaredBridge in) {
        return isOut() && !in.isOut() && system().equals(in.system()) && target().isNamedBy(in.settings());
    }

    /** The rule for what this bridge out sends if it is a {@link WayBack}, given its subscription's filter. */
    public WayBack asWayBack(String filter) {
        return definition.asWayBack(target(), filter);
    }

    /** What a subscription's filter says about the topics or streams of this bridge's system, Kafka or Kinesis. */
    public SourceFilter sourceFilter(String filter) {
        return definition.sourceFilter(filter);
    }

    /** The store in which bridges out note the records that they write to the source of this bridge in. */
    public EchoStore echoStore(Broker broker) {
        return new EchoStore(broker, name(), system());
    }

    /** Starts a bridge in, at no more than this many records a second. */
    public Running startIn(double rate) {
        RecordRateLimiter limiter = new RecordRateLimiter(rate);
        return start(source -> intake -> source.read(limiter.apply(intake)));
    }

    /**
     * Starts a bridge in that reads nothing. Its checkpoints can be set, and bridges out can note their records in its
     * {@link EchoStore}.
     */
    public Running startIdle() {
        return start(source -> intake -> {
            while (!intake.isStopping()) {
                intake.pause(Duration.ofDays(1));
            }
        });
    }

    /** Starts a bridge out, at no more than this many messages a second. */
    public Running startOut(double rate) {
        RecordRateLimiter limiter = new RecordRateLimiter(rate);
        addRoute(new WrappedTarget((TargetType) definition.type(), limiter::apply));
        return new Running();
    }

    private Target target() {
        return ((Direction.Out) definition.createDirection(camel)).target();
    }

    private Running start(UnaryOperator<Source> wrapper) {
        Running running = new Running();
        addRoute(new WrappedSource((SourceType) definition.type(), source -> intake -> {
            running.firstSession.complete(intake);
            wrapper.apply(source).read(intake);
        }));
        return running;
    }

    private void addRoute(ConnectorType type) {
        try {
            camel.addRoutes(new BridgeTemplates());
        } catch (Exception e) {
            throw RuntimeCamelException.wrapRuntimeException(e);
        }
        BridgeTemplates.addRoute(
                camel,
                Bridges.routeId(name()),
                new BridgeDefinition(type, definition.settings(), definition.resource(), definition.file()));
    }

    private record WrappedSource(SourceType type, UnaryOperator<Source> wrapper) implements SourceType {
        @Override
        public String name() {
            return type.name();
        }

        @Override
        public List<String> keys() {
            return type.keys();
        }

        @Override
        public List<Library> libraries(Settings settings) {
            return type.libraries(settings);
        }

        @Override
        public Source create(Settings settings, CamelContext camel) {
            return wrapper.apply(type.create(settings, camel));
        }

        @Override
        public SourceIdentity identity(Settings settings, CamelContext camel) {
            return type.identity(settings, camel);
        }
    }

    private record WrappedTarget(TargetType type, UnaryOperator<Target> wrapper) implements TargetType {
        @Override
        public String name() {
            return type.name();
        }

        @Override
        public String template() {
            return type.template();
        }

        @Override
        public List<String> keys() {
            return type.keys();
        }

        @Override
        public List<SourceType.Library> libraries(Settings settings) {
            return type.libraries(settings);
        }

        @Override
        public Target create(Settings settings, CamelContext camel) {
            return wrapper.apply(type.create(settings, camel));
        }
    }
}

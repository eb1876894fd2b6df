package dev.serai.routes.bridge;

import com.google.pubsub.v1.Subscription;
import dev.serai.broker.Broker;
import dev.serai.broker.internal.memory.MemoryBudget;
import java.util.function.Consumer;
import org.apache.camel.CamelContext;
import org.apache.camel.model.Model;
import org.jspecify.annotations.Nullable;

/** Whether a bridge runs into a topic or out of a subscription, with its source or its target. */
sealed interface Direction {

    /** The Camel context, the broker and the project in which bridges run. */
    record Host(CamelContext camel, Broker broker, String project) {

        /** A bridge gains nothing from more. */
        private static final long MAX_MEMORY_BYTES = 64 << 20;

        BridgeContext context(Bridge bridge, String topic) {
            BridgeDefinition definition = bridge.definition();
            return new BridgeContext(
                    broker,
                    broker.state(),
                    topic,
                    definition.name(),
                    definition.source(),
                    bridge.clock(),
                    bridge.tracker(),
                    Math.min(MAX_MEMORY_BYTES, MemoryBudget.ofProcess().readAheadLimit(countBridges())));
        }

        /** It goes by the definitions, because Camel may start one route before it builds the next. */
        private int countBridges() {
            return (int) camel.getCamelContextExtension().getContextPlugin(Model.class).getRouteDefinitions().stream()
                    .filter(route -> route.getEndpointUrl().startsWith("serai-bridge:"))
                    .count();
        }
    }

    /** Finds the bridge's topic or subscription, and returns a supervisor that has not been started. */
    Supervisor prepare(Bridge bridge, Host host, Consumer<BatchCommit> route, Runnable afterStop);

    /** From a source to a topic. */
    final class In implements Direction {

        private final Source source;
        private @Nullable LoopGuard loopGuard;

        In(Source source) {
            this.source = source;
        }

        @Override
        public Supervisor prepare(Bridge bridge, Host host, Consumer<BatchCommit> route, Runnable afterStop) {
            LoopGuard own = loopGuard(bridge, host);
            BridgeContext context = own.context();
            new EditCheck(bridge, host, context.topic()).run();
            Election election = context.state().isShared()
                    ? new ClusterElection(context)
                    : new Election.Uncontested(context.state());
            return new Supervisor(source, context, election, own, route, afterStop);
        }

        /**
         * The bridge's loop guard. A bridge out may need it before this bridge has started, and while it is stopped.
         */
        synchronized LoopGuard loopGuard(Bridge bridge, Host host) {
            if (loopGuard == null || !loopGuard.context().broker().equals(host.broker())) {
                loopGuard = new LoopGuard(
                        host.context(bridge, bridge.definition().findTopic(host.broker(), host.project())));
            }
            return loopGuard;
        }
    }

    /** From a subscription to a target. */
    record Out(Target target) implements Direction {

        @Override
        public Supervisor prepare(Bridge bridge, Host host, Consumer<BatchCommit> route, Runnable afterStop) {
            Subscription subscription = bridge.definition().findSubscription(host.broker(), host.project());
            BridgeContext context = host.context(bridge, BridgeContext.NO_TOPIC);
            SinkTask task =
                    new SinkTask(subscription, target, context, new TargetReaders(bridge, target, host, subscription));
            // The subscription shares its messages out among the nodes, so a bridge out needs no leader.
            Election election = new Election.Uncontested(context.state());
            return new Supervisor(task, context, election, new LoopGuard(context), route, () -> {
                try {
                    task.close();
                } finally {
                    afterStop.run();
                }
            });
        }
    }
}

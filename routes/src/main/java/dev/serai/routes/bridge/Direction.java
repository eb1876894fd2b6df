package dev.serai.routes.bridge;

import com.google.pubsub.v1.Subscription;
import dev.serai.broker.Broker;
import java.util.function.Consumer;
import org.apache.camel.CamelContext;
import org.jspecify.annotations.Nullable;

/** Which way a bridge runs, and its far end. */
sealed interface Direction {

    /** Where bridges run. */
    record Host(CamelContext camel, Broker broker, String project) {

        Destination destination(Bridge bridge, String topic) {
            BridgeDefinition definition = bridge.definition();
            return new Destination(
                    broker,
                    broker.state(),
                    topic,
                    definition.name(),
                    definition.source(),
                    bridge.clock(),
                    bridge.monitor());
        }
    }

    /** Finds the bridge's topic or subscription, and starts nothing. */
    Supervisor prepare(Bridge bridge, Host host, Consumer<Commit> route, Runnable afterStop);

    /** From a source to a topic. */
    final class In implements Direction {

        private final Source source;
        private @Nullable Echoes echoes;

        In(Source source) {
            this.source = source;
        }

        @Override
        public Supervisor prepare(Bridge bridge, Host host, Consumer<Commit> route, Runnable afterStop) {
            Echoes own = echoes(bridge, host);
            Destination destination = own.destination();
            new EditCheck(bridge, host, destination.topic()).run();
            Turns turns =
                    destination.state().isShared() ? new Candidacy(destination) : new Turns.Always(destination.state());
            return new Supervisor(source, destination, turns, own, route, afterStop);
        }

        /** A bridge out may need these before this one has started, and while it is stopped. */
        synchronized Echoes echoes(Bridge bridge, Host host) {
            if (echoes == null || !echoes.destination().broker().equals(host.broker())) {
                echoes = new Echoes(
                        host.destination(bridge, bridge.definition().findTopic(host.broker(), host.project())));
            }
            return echoes;
        }
    }

    /** From a subscription to a target. */
    record Out(Target target) implements Direction {

        @Override
        public Supervisor prepare(Bridge bridge, Host host, Consumer<Commit> route, Runnable afterStop) {
            Subscription subscription = bridge.definition().findSubscription(host.broker(), host.project());
            Destination destination = host.destination(bridge, Destination.NO_TOPIC);
            Outflow outflow = new Outflow(
                    subscription, target, destination, new TargetReaders(bridge, target, host, subscription));
            // The subscription shares its messages out among the nodes, so none of them need lead.
            Turns turns = new Turns.Always(destination.state());
            return new Supervisor(outflow, destination, turns, new Echoes(destination), route, () -> {
                try {
                    outflow.close();
                } finally {
                    afterStop.run();
                }
            });
        }
    }
}

package dev.serai.routes.bridge;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.camel.Consumer;
import org.apache.camel.Endpoint;
import org.apache.camel.Processor;
import org.apache.camel.Producer;
import org.apache.camel.support.DefaultComponent;
import org.apache.camel.support.DefaultEndpoint;

/**
 * The Camel component at which the route of each bridge begins. Users reach it only through the route templates, such
 * as {@code kafka-to-pubsub}.
 */
final class BridgeComponent extends DefaultComponent {

    static final String SCHEME = "serai-bridge";

    /** The names of the running bridges. Two bridges of one name would overwrite each other's checkpoints. */
    private final Set<String> running = ConcurrentHashMap.newKeySet();

    private final AdminAttachments attachments = new AdminAttachments();

    @Override
    protected void doInit() throws Exception {
        super.doInit();
        getCamelContext().addLifecycleStrategy(attachments);
    }

    @Override
    protected Endpoint createEndpoint(String uri, String remaining, Map<String, Object> parameters) {
        ConnectorType type = BridgeTemplates.typesByTemplate().get(remaining.split("/", 2)[0]);
        if (type == null) {
            throw notForRoutes();
        }
        return new DefaultEndpoint(uri, this) {
            @Override
            public Consumer createConsumer(Processor processor) {
                return new BridgeConsumer(this, processor, type, running, attachments);
            }

            @Override
            public Producer createProducer() {
                throw notForRoutes();
            }
        };
    }

    static IllegalArgumentException notForRoutes() {
        return new IllegalArgumentException(
                SCHEME + ": is not for use in routes: make a bridge from a route template, such as kafka-to-pubsub.");
    }
}

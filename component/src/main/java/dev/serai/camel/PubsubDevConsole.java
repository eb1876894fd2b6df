package dev.serai.camel;

import static dev.serai.broker.BrokerException.await;

import dev.serai.broker.BrokerException;
import dev.serai.broker.admin.SubscriptionStatus;
import java.util.List;
import java.util.Map;
import org.apache.camel.Route;
import org.apache.camel.spi.annotations.DevConsole;
import org.apache.camel.support.console.AbstractDevConsole;
import org.apache.camel.util.json.JsonArray;
import org.apache.camel.util.json.JsonObject;

/** Shows, in Camel's developer console, how each consumer's subscription is doing. */
@DevConsole(name = PubsubEndpoint.SCHEME, displayName = "Pub/Sub", description = PubsubDevConsole.DESCRIPTION)
public class PubsubDevConsole extends AbstractDevConsole {

    static final String DESCRIPTION = "The backlog of each pubsub consumer";

    /** Called by Camel. */
    public PubsubDevConsole() {
        super("camel", PubsubEndpoint.SCHEME, "Pub/Sub", DESCRIPTION);
    }

    @Override
    protected Map<String, Object> doCallJson(Map<String, Object> options) {
        return new JsonObject(Map.of("consumers", new JsonArray(consumers())));
    }

    @Override
    protected String doCallText(Map<String, Object> options) {
        StringBuilder text = new StringBuilder();
        for (JsonObject consumer : consumers()) {
            consumer.forEach((name, value) -> text.append(name + ": " + value + "\n"));
            text.append('\n');
        }
        return text.toString();
    }

    private List<JsonObject> consumers() {
        return getCamelContext().getRoutes().stream()
                .filter(route -> route.getEndpoint() instanceof PubsubEndpoint)
                .map(PubsubDevConsole::describe)
                .toList();
    }

    private static JsonObject describe(Route route) {
        PubsubEndpoint endpoint = (PubsubEndpoint) route.getEndpoint();
        JsonObject json = new JsonObject();
        json.put("routeId", route.getId());
        json.put("subscription", endpoint.subscriptionName());
        try {
            SubscriptionStatus status = await(endpoint.broker().subscriptionStatus(endpoint.subscriptionName()));
            json.put("backlog", status.backlogMessages());
            json.put("oldestUnackedMillis", status.oldestUnackedAge().toMillis());
            json.put("inFlight", status.inFlight());
            json.put("deadLettered", status.deadLettered());
            json.put("duplicates", status.duplicates());
        } catch (BrokerException e) {
            json.put("error", e.getMessage());
        }
        return json;
    }
}

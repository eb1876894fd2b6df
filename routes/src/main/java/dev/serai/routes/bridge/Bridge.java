package dev.serai.routes.bridge;

import dev.serai.broker.BrokerClock;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.camel.CamelContext;
import org.apache.camel.Route;
import org.apache.camel.model.Model;
import org.apache.camel.model.RouteDefinition;
import org.apache.camel.support.CamelContextHelper;

/**
 * A bridge whose settings have been read and checked. It is kept in its route's properties, because Camel makes a new
 * consumer each time that the route starts.
 */
record Bridge(BridgeDefinition definition, Direction direction, BrokerClock clock, StatusTracker tracker) {

    private static final String PROPERTY = "seraiBridge";

    /** Empty if the route is not a bridge's, or is not built yet. */
    static Optional<Bridge> of(Route route) {
        return route.getProperties().get(PROPERTY) instanceof Bridge bridge ? Optional.of(bridge) : Optional.empty();
    }

    static List<Bridge> all(CamelContext camel) {
        return camel.getRoutes().stream().flatMap(route -> of(route).stream()).toList();
    }

    static Bridge build(Route route, ConnectorType type) {
        CamelContext camel = route.getCamelContext();
        RouteDefinition model =
                camel.getCamelContextExtension().getContextPlugin(Model.class).getRouteDefinition(route.getRouteId());
        if (model == null || model.getRouteTemplateContext() == null) {
            throw BridgeComponent.notForRoutes();
        }
        BridgeDefinition definition = BridgeTemplates.definitionOf(camel, model, type);
        BrokerClock clock = Objects.requireNonNullElse(
                CamelContextHelper.findSingleByType(camel, BrokerClock.class), BrokerClock.SYSTEM);
        Bridge bridge = new Bridge(
                definition,
                definition.createDirection(camel),
                clock,
                new StatusTracker(definition.name(), definition.source(), clock));
        route.getProperties().put(PROPERTY, bridge);
        return bridge;
    }

    /** Gives only the name, because Camel's consoles print a route's properties, and a source may hold secrets. */
    @Override
    public String toString() {
        return definition.name();
    }
}

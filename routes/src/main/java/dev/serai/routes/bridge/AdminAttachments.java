package dev.serai.routes.bridge;

import dev.serai.broker.admin.Admin;
import dev.serai.broker.admin.AttachedBridge;
import dev.serai.broker.admin.BridgeReport;
import dev.serai.broker.admin.QuarantinedRecord;
import dev.serai.broker.internal.rules.Names;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.camel.Route;
import org.apache.camel.support.LifecycleStrategySupport;

/**
 * Registers each bridge with its broker's {@link Admin}, so that it shows in overviews. A bridge is registered from its
 * first start until its route is removed, and so also while it is stopped.
 */
final class AdminAttachments extends LifecycleStrategySupport {

    private final Map<String, Admin.Attachment> byRoute = new HashMap<>();

    synchronized void attach(String routeId, Bridge bridge, Direction.Host host) {
        detach(routeId);
        byRoute.put(routeId, host.broker().admin().attach(new Attached(bridge, host)));
    }

    @Override
    public synchronized void onRoutesRemove(Collection<Route> routes) {
        routes.forEach(route -> detach(route.getRouteId()));
    }

    private void detach(String routeId) {
        Admin.Attachment attached = byRoute.remove(routeId);
        if (attached != null) {
            attached.close();
        }
    }

    private record Attached(Bridge bridge, Direction.Host host) implements AttachedBridge {

        @Override
        public BridgeReport report() {
            BridgeStatus status = bridge.tracker().status();
            String resource = bridge.definition().resource().text();
            boolean out = bridge.direction() instanceof Direction.Out;
            return new BridgeReport(
                    status.name(),
                    bridge.definition().type().name(),
                    out ? null : Names.topic(host.project(), resource),
                    out ? Names.subscription(host.project(), resource) : null,
                    status.state().name().toLowerCase(Locale.ROOT),
                    status.problem(),
                    status.lag().records(),
                    status.published(),
                    status.totalQuarantined(),
                    status.totalGaps(),
                    status.warnings());
        }

        @Override
        public List<QuarantinedRecord> quarantine(String after, int max) {
            return new Quarantine(host.broker(), bridge.definition().name())
                    .list(after, max).stream().map(Attached::recordOf).toList();
        }

        private static QuarantinedRecord recordOf(Quarantine.Entry entry) {
            return new QuarantinedRecord(
                    entry.id(),
                    entry.time(),
                    entry.sourceId(),
                    entry.reason(),
                    entry.original().data(),
                    entry.original().fields().stream()
                            .map(field -> new QuarantinedRecord.Field(field.name(), field.value()))
                            .toList());
        }
    }
}

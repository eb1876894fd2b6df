package dev.serai.camel.declare;

import com.google.pubsub.v1.Subscription;
import dev.serai.broker.Broker;
import dev.serai.broker.internal.topology.Topology;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Applies the topology file and the consumers' declarations to a component's broker, and refuses two that contradict
 * each other.
 *
 * <p>Declarations are passed as suppliers, because their project is known only once the component has started.
 */
public final class SubscriptionDeclarer {

    private record Started(Broker broker, Topology file) {}

    private final Supplier<List<SubscriptionDeclaration>> ofExistingRoutes;

    /** The declarations of consumers that were created before the component started. */
    private final List<Supplier<SubscriptionDeclaration>> waiting = new ArrayList<>();

    /** For each subscription with a {@code deadLetterUri}, the one that holds its dead letters. */
    private final Map<String, Subscription> drains = new HashMap<>();

    private @Nullable Started started;

    /** Takes a source of the declarations of the routes that Camel has already built. */
    public SubscriptionDeclarer(Supplier<List<SubscriptionDeclaration>> ofExistingRoutes) {
        this.ofExistingRoutes = ofExistingRoutes;
    }

    /** Applies the topology file together with these declarations, and with those that have been waiting. */
    public synchronized void start(Broker broker, Topology file, List<Supplier<SubscriptionDeclaration>> declarations) {
        started = new Started(broker, file);
        waiting.addAll(declarations);
        applyWaiting(broker, file, true);
    }

    /** Makes further declarations wait for the next start. */
    public synchronized void stop() {
        started = null;
    }

    /** Applies the declarations of new consumers now, or else when the component starts. */
    public synchronized void declare(List<Supplier<SubscriptionDeclaration>> declarations) {
        waiting.addAll(declarations);
        if (started != null && !waiting.isEmpty()) {
            applyWaiting(started.broker(), started.file(), false);
        }
    }

    /** The subscription that holds the dead letters of one that was declared with a {@code deadLetterUri}. */
    public synchronized Subscription drainOf(String subscription) {
        return Objects.requireNonNull(drains.get(subscription));
    }

    private void applyWaiting(Broker broker, Topology file, boolean withFile) {
        // The list is emptied first, so that a declaration that is refused does not fail later ones too.
        List<Supplier<SubscriptionDeclaration>> taken = List.copyOf(waiting);
        waiting.clear();
        List<SubscriptionDeclaration> added =
                taken.stream().map(Supplier::get).distinct().toList();
        Set<SubscriptionDeclaration> all = new LinkedHashSet<>(ofExistingRoutes.get());
        all.addAll(added);

        // Only a merge of all of them finds a contradiction. Only what is new needs to reach the broker.
        Topology merged = merge(file, all);
        Topology changes = withFile ? merged : merge(Topology.empty(), added);
        changes.applyTo(broker);

        Set<String> consumed = all.stream().map(SubscriptionDeclaration::name).collect(Collectors.toSet());
        for (SubscriptionDeclaration declaration : added) {
            if (declaration.hasDeadLetterUri()) {
                drains.put(declaration.name(), DrainSubscription.declare(broker, declaration, consumed));
            }
        }
        changes.checkDeadLettersAreKept(broker);
    }

    private static Topology merge(Topology base, Iterable<SubscriptionDeclaration> declarations) {
        Topology merged = base;
        for (SubscriptionDeclaration declaration : declarations) {
            merged = declaration.addTo(merged);
        }
        return merged;
    }
}

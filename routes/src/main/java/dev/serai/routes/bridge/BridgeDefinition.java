package dev.serai.routes.bridge;

import static java.util.Objects.requireNonNull;

import com.google.pubsub.v1.Subscription;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.rules.Names;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.camel.CamelContext;

/**
 * One bridge as a user has described it. The keys of its settings have been checked, but their values have not.
 *
 * @param resource the topic that a source feeds, or the subscription that feeds a target
 * @param file all the bridges of its serai.yaml, which need not be running; none if it comes from a template
 */
record BridgeDefinition(
        ConnectorType type, Settings settings, Setting resource, Supplier<List<BridgeDefinition>> file) {

    static final String SUBSCRIPTION = "subscription";

    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]{0,99}");

    /**
     * Checks a bridge's name. It goes into state keys, URIs, client ids and consumer groups, so it may have only
     * characters that all of those allow.
     */
    static void checkName(String name, Function<String, RuntimeException> errors) {
        if (!NAME.matcher(name).matches()) {
            throw errors.apply("The bridge name '" + name + "' is not valid: use up to 100 letters from A to Z, digits"
                    + " and . _ -, beginning with a letter or a digit.");
        }
    }

    /** The keys that a type takes, with those that all sources share. */
    static List<String> keysOf(ConnectorType type) {
        return type instanceof TargetType
                ? type.keys()
                : Stream.concat(type.keys().stream(), Stream.of(ConfirmedChanges.KEY))
                        .toList();
    }

    /** The bridges that are declared in the same file or the same context. A bridge that is in both is listed twice. */
    List<BridgeDefinition> declaredBridges(CamelContext camel) {
        return Stream.concat(file.get().stream(), BridgeTemplates.declaredIn(camel).stream())
                .toList();
    }

    String name() {
        return settings.bridge();
    }

    /** Its key under {@code from:}. */
    String source() {
        return type instanceof TargetType ? SUBSCRIPTION : type.name();
    }

    Direction createDirection(CamelContext camel) {
        List<String> missing = type.libraries(settings).stream()
                .filter(library -> !isPresent(library.className()))
                .map(SourceType.Library::coordinates)
                .toList();
        if (!missing.isEmpty()) {
            throw settings.error("A bridge " + (type instanceof TargetType ? "to " : "from ") + type.name() + " needs "
                    + String.join(" and ", missing) + " on the classpath: add the dependency.");
        }
        return type instanceof TargetType target
                ? new Direction.Out(target.create(settings, camel))
                : new Direction.In(((SourceType) type).create(settings, camel));
    }

    /** What a subscription's filter says about sources of this bridge's system. */
    SourceFilter sourceFilter(String filter) {
        return new SourceFilter(
                requireNonNull(BridgeTemplates.targetTypes().get(type.name())).sourceAttribute(), filter);
    }

    WayBack asWayBack(Target target, String filter) {
        return new WayBack(target.name(), sourceFilter(filter));
    }

    /** The full name of the topic, which must exist. */
    String findTopic(Broker broker, String project) {
        return find(given -> broker.getTopic(Names.topic(project, given))).getName();
    }

    Subscription findSubscription(Broker broker, String project) {
        return find(given -> broker.getSubscription(Names.subscription(project, given)));
    }

    private <T> T find(Function<String, CompletableFuture<T>> lookUp) {
        String given = resource.text();
        try {
            return BrokerException.await(lookUp.apply(given));
        } catch (BrokerException e) {
            throw resource.error(String.valueOf(e.getMessage()));
        }
    }

    private boolean isPresent(String className) {
        try {
            Class.forName(className, false, type.getClass().getClassLoader());
            return true;
        } catch (ClassNotFoundException | NoClassDefFoundError e) {
            return false;
        }
    }
}

package dev.serai.broker.internal.topology;

import com.google.protobuf.FieldMask;
import com.google.protobuf.util.Durations;
import com.google.pubsub.v1.RetryPolicy;
import com.google.pubsub.v1.Subscription;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.text.Secrets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that the file and the URIs say about one subscription.
 *
 * @param given the name, and the settings that some source gives
 * @param sources the first source to give each setting, by its path
 * @param fallbacks the settings to use where there is no other value
 * @param origin where the subscription is declared
 * @param listed whether the file lists it, in which case no stored setting counts
 */
record DeclaredSubscription(
        Subscription given, Map<String, String> sources, Subscription fallbacks, String origin, boolean listed) {

    private static final String MINIMUM_BACKOFF = "retry_policy.minimum_backoff";
    private static final String MAXIMUM_BACKOFF = "retry_policy.maximum_backoff";

    DeclaredSubscription {
        sources = Map.copyOf(sources);
    }

    static DeclaredSubscription named(String name, String origin) {
        Subscription nameOnly = Subscription.newBuilder().setName(name).build();
        return new DeclaredSubscription(nameOnly, Map.of(), Subscription.getDefaultInstance(), origin, false);
    }

    String name() {
        return given.getName();
    }

    String id() {
        return Names.id(name());
    }

    String sourceOf(String path) {
        return sources.getOrDefault(path, origin);
    }

    /** Adds what one more source says: its masked fields as settings, and its others as fallbacks. */
    DeclaredSubscription with(Subscription options, FieldMask mask, String source) {
        Subscription.Builder merged = given.toBuilder();
        Map<String, String> mergedSources = new HashMap<>(sources);
        for (String path : settingsIn(mask, options)) {
            String earlier = mergedSources.putIfAbsent(path, source);
            if (earlier == null) {
                FieldPaths.copy(path, options, merged);
            } else if (!FieldPaths.get(merged, path).equals(FieldPaths.get(options, path))) {
                throw new BrokerException(
                        Code.INVALID_ARGUMENT,
                        "The subscription '" + id() + "' is given " + Secrets.mask(FieldPaths.describe(merged, path))
                                + " by " + earlier + ", but " + Secrets.mask(FieldPaths.describe(options, path))
                                + " by " + source + ". Make the two agree, or remove one of them.");
            }
        }
        Subscription.Builder mergedFallbacks = fallbacks.toBuilder();
        fill(mergedFallbacks, options, mergedSources);
        return new DeclaredSubscription(merged.build(), mergedSources, mergedFallbacks.build(), origin, listed);
    }

    /**
     * What the subscription should become, given what is stored. The result is unchecked and without Pub/Sub's
     * defaults.
     */
    Subscription over(@Nullable Subscription stored) {
        Subscription.Builder wanted = (listed || stored == null ? given : stored).toBuilder();
        sources.keySet().forEach(path -> FieldPaths.copy(path, given, wanted));
        List<String> fallenBack = fill(wanted, fallbacks, sources);

        RetryPolicy retries = wanted.getRetryPolicy();
        if (retries.hasMaximumBackoff()
                && Durations.compare(retries.getMinimumBackoff(), retries.getMaximumBackoff()) > 0) {
            if (fallenBack.contains(MAXIMUM_BACKOFF)) {
                wanted.setRetryPolicy(retries.toBuilder().setMaximumBackoff(retries.getMinimumBackoff()));
            } else if (fallenBack.contains(MINIMUM_BACKOFF)) {
                wanted.setRetryPolicy(retries.toBuilder().setMinimumBackoff(retries.getMaximumBackoff()));
            }
        }
        return wanted.build();
    }

    /** Copies the settings that no source gives and that the target has no value for, and returns their paths. */
    private static List<String> fill(Subscription.Builder target, Subscription from, Map<String, String> sources) {
        List<String> present = FieldPaths.settings(target);
        List<String> missing = FieldPaths.settings(from).stream()
                .filter(path -> !sources.containsKey(path) && !present.contains(path))
                .toList();
        missing.forEach(path -> FieldPaths.copy(path, from, target));
        return missing;
    }

    /** A mask that names a whole policy stands for the settings in it. */
    private static List<String> settingsIn(FieldMask mask, Subscription options) {
        return mask.getPathsList().stream()
                .flatMap(path -> FieldPaths.isGroup(options, path)
                        ? FieldPaths.settings(options).stream().filter(inner -> inner.startsWith(path + "."))
                        : Stream.of(path))
                .toList();
    }
}

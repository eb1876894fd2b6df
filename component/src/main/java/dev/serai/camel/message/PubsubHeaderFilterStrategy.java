package dev.serai.camel.message;

import static dev.serai.camel.message.HttpHeaders.startsWithAny;

import com.google.common.collect.ImmutableSortedSet;
import dev.serai.broker.internal.rules.MessageRules;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.apache.camel.Exchange;
import org.apache.camel.spi.HeaderFilterStrategy;
import org.jspecify.annotations.Nullable;

/**
 * Keeps attributes from steering Camel or an HTTP call, and credentials, HTTP's transport headers and provenance from
 * becoming attributes. Camel's headers ignore letter case, so every comparison here does too, in any locale.
 */
public final class PubsubHeaderFilterStrategy implements HeaderFilterStrategy {

    /** The last is the header in which Camel's core keeps the saga that an exchange takes part in. */
    private static final List<String> STEERING_PREFIXES =
            List.of("camel", "org.apache.camel.", KafkaAttributes.PREFIX, "Long-Running-Action");

    private static final List<String> GOOGLE_PREFIXES = List.of("goog", "x-goog");

    /** These say where a bridge's copy came from, and no bridge takes a message back to there. */
    private static final Set<String> PROVENANCE = ImmutableSortedSet.orderedBy(String.CASE_INSENSITIVE_ORDER)
            .add("serai.sourceId", "serai.origin", "kinesis.streamId")
            .build();

    private final Set<String> allowed = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    private final boolean includeGoogle;
    private final @Nullable HeaderFilterStrategy further;

    /** Creates the filter that an endpoint has by default. */
    public PubsubHeaderFilterStrategy() {
        this(List.of(), false, null);
    }

    /**
     * Creates a filter with exceptions.
     *
     * @param allowed names that pass both ways in spite of the built-in rules
     * @param includeGoogle whether {@code goog…} and {@code x-goog…} names pass
     * @param further a filter for what passes this one
     */
    public PubsubHeaderFilterStrategy(
            Collection<String> allowed, boolean includeGoogle, @Nullable HeaderFilterStrategy further) {
        this.allowed.addAll(allowed);
        this.includeGoogle = includeGoogle;
        this.further = further;
    }

    @Override
    public boolean applyFilterToExternalHeaders(String name, @Nullable Object value, Exchange exchange) {
        return (passesNeitherWay(name, value) && !allowed.contains(name)) || userFiltersIn(name, value, exchange);
    }

    @Override
    public boolean applyFilterToCamelHeaders(String name, @Nullable Object value, Exchange exchange) {
        boolean listed = passesNeitherWay(name, value)
                || PROVENANCE.contains(name)
                || HttpHeaders.isTransportIn(exchange.getMessage(), name, value);
        return (listed && !allowed.contains(name))
                || MessageRules.isReservedAttribute(name)
                || userFiltersOut(name, value, exchange);
    }

    boolean userFiltersIn(String name, @Nullable Object value, Exchange exchange) {
        return further != null && further.applyFilterToExternalHeaders(name, value, exchange);
    }

    boolean userFiltersOut(String name, @Nullable Object value, Exchange exchange) {
        return further != null && further.applyFilterToCamelHeaders(name, value, exchange);
    }

    private boolean passesNeitherWay(String name, @Nullable Object value) {
        return startsWithAny(name, STEERING_PREFIXES)
                || (!includeGoogle && startsWithAny(name, GOOGLE_PREFIXES))
                || name.equalsIgnoreCase(OutboundMessages.EMPTY)
                || HttpHeaders.CREDENTIALS.contains(name)
                || HttpHeaders.isTransport(name, value);
    }
}

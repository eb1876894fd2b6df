package dev.serai.kafka.record;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import com.google.protobuf.ByteString;
import dev.serai.broker.internal.delivery.ConsumerSummary;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/**
 * The record in which a node reports its consumers to the other nodes, by the id of each subscription. It serves
 * reports alone.
 */
public record NodeConsumers(Map<Long, ConsumerSummary> bySubscription) {

    public static NodeConsumers decode(ByteString record) {
        RecordFormat.In fields = new RecordFormat.In(record);
        Map<Long, ConsumerSummary> summaries = new HashMap<>(ImmutableMap.copyOf(fields.list(in -> Map.entry(
                in.number(),
                new ConsumerSummary(
                        in.count(),
                        in.flag(),
                        in.flag(),
                        false,
                        in.number(),
                        in.number(),
                        in.number(),
                        in.number(),
                        in.number())))));
        if (!fields.isAtEnd()) {
            fields.list(RecordFormat.In::number)
                    .forEach(id -> summaries.computeIfPresent(id, (unused, summary) -> summary.waitingForMemory()));
        }
        return new NodeConsumers(Map.copyOf(summaries));
    }

    public ByteString encode() {
        RecordFormat.Out fields = new RecordFormat.Out().list(bySubscription.entrySet(), (entry, out) -> {
            ConsumerSummary summary = entry.getValue();
            out.number(entry.getKey())
                    .number(summary.consumers())
                    .flag(summary.active())
                    .flag(summary.full())
                    .number(summary.acked())
                    .number(summary.nacked())
                    .number(summary.expiredDeadlines())
                    .number(summary.lastAckMillis())
                    .number(summary.lastExpiredDeadlineMillis());
        });
        Set<Long> waitingForMemory = Maps.filterValues(bySubscription, ConsumerSummary::waitsForMemory)
                .keySet();
        if (!waitingForMemory.isEmpty()) {
            fields.list(waitingForMemory, (id, out) -> out.number(id));
        }
        return fields.done();
    }
}

package dev.serai.kafka.record;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import com.google.protobuf.ByteString;
import dev.serai.broker.internal.delivery.ConsumerSummary;
import dev.serai.broker.internal.outage.OutageReport;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/**
 * The record in which a node reports its consumers to the other nodes, by the id of each subscription.
 *
 * @param inNodeGroup false for a node of 0.1.0, whose record ends after the first list
 */
public record NodeConsumers(Map<Long, ConsumerSummary> bySubscription, boolean inNodeGroup) {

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
                        in.number(),
                        null)))));
        boolean inNodeGroup = !fields.isAtEnd();
        if (inNodeGroup) {
            fields.list(RecordFormat.In::number)
                    .forEach(id -> summaries.computeIfPresent(id, (unused, summary) -> summary.waitingForMemory()));
        }
        if (!fields.isAtEnd()) {
            fields.list(in -> Map.entry(in.number(), new OutageReport(in.number(), in.text())))
                    .forEach(outage -> summaries.computeIfPresent(
                            outage.getKey(), (unused, summary) -> summary.pausedFor(outage.getValue())));
        }
        return new NodeConsumers(Map.copyOf(summaries), inNodeGroup);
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
        if (inNodeGroup) {
            fields.list(waitingForMemory, (id, out) -> out.number(id));
            Map<Long, ConsumerSummary> paused = Maps.filterValues(bySubscription, summary -> summary.outage() != null);
            if (!paused.isEmpty()) {
                fields.list(paused.entrySet(), (entry, out) -> {
                    OutageReport outage = requireNonNull(entry.getValue().outage());
                    out.number(entry.getKey()).number(outage.sinceMillis()).text(outage.failure());
                });
            }
        }
        return fields.done();
    }
}

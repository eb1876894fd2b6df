package dev.serai.kafka.record;

import com.google.common.collect.ImmutableMap;
import com.google.protobuf.ByteString;
import dev.serai.broker.internal.delivery.ConsumerSummary;
import java.util.Map;

/**
 * The record in which a node reports its consumers to the other nodes, by the id of each subscription. It serves
 * reports alone.
 */
public record NodeConsumers(Map<Long, ConsumerSummary> bySubscription) {

    public static NodeConsumers decode(ByteString record) {
        return new NodeConsumers(ImmutableMap.copyOf(new RecordFormat.In(record)
                .list(in -> Map.entry(
                        in.number(),
                        new ConsumerSummary(
                                in.count(),
                                in.flag(),
                                in.flag(),
                                in.number(),
                                in.number(),
                                in.number(),
                                in.number(),
                                in.number())))));
    }

    public ByteString encode() {
        return new RecordFormat.Out()
                .list(bySubscription.entrySet(), (entry, out) -> {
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
                })
                .done();
    }
}

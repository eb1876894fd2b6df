package dev.serai.benchmarks.torture.workload;

import static dev.serai.benchmarks.torture.workload.WorkloadContext.ORDERED_WITH_QUICK_RETRIES;
import static java.util.stream.Collectors.groupingBy;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.pubsub.v1.PublishRequest;
import com.google.pubsub.v1.PubsubMessage;
import java.util.List;
import java.util.Map;
import org.apache.camel.Exchange;

/**
 * Takes the load through two transacted routes. The first splits a bundle of one key's messages, and the second
 * forwards each. Both fail now and then, after they have published.
 */
final class PipelineWorkload implements Workload {

    private final WorkloadContext context;

    PipelineWorkload(WorkloadContext context, boolean transacted) {
        this.context = context;
        String options = ORDERED_WITH_QUICK_RETRIES + "&transacted=" + transacted;
        context.startCamel(Map.of(), routes -> {
            routes.from("pubsub:splitting?topic=bundles&" + options)
                    .process(PipelineWorkload::unpack)
                    .split(routes.body())
                    .to("pubsub:parts")
                    .process(exchange -> failNowAndThen());
            routes.from("pubsub:forwarding?topic=parts&" + options)
                    .to("pubsub:load")
                    .process(exchange -> failNowAndThen());
        });
    }

    @Override
    public void publish(List<PubsubMessage> batch) {
        List<PubsubMessage> bundles =
                batch.stream().collect(groupingBy(PubsubMessage::getOrderingKey)).values().stream()
                        .map(PipelineWorkload::pack)
                        .toList();
        context.publish(batch, "bundles", bundles);
    }

    /** The later stage is asked last, so a message that moves there meanwhile is still counted. */
    @Override
    public long onTheWay() {
        return context.backlog("splitting") + context.backlog("forwarding");
    }

    private static PubsubMessage pack(List<PubsubMessage> ofOneKey) {
        return PubsubMessage.newBuilder()
                .setOrderingKey(ofOneKey.get(0).getOrderingKey())
                .setData(PublishRequest.newBuilder()
                        .addAllMessages(ofOneKey)
                        .build()
                        .toByteString())
                .build();
    }

    private static void unpack(Exchange exchange) throws InvalidProtocolBufferException {
        byte[] bundle = exchange.getMessage().getBody(byte[].class);
        exchange.getMessage().setBody(PublishRequest.parseFrom(bundle).getMessagesList());
    }

    private void failNowAndThen() {
        if (context.oneIn(100)) {
            throw new IllegalStateException("The load fails this exchange.");
        }
    }
}

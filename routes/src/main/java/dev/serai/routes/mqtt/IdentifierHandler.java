package dev.serai.routes.mqtt;

import com.hivemq.client.internal.mqtt.MqttClientConnectionConfig;
import com.hivemq.client.internal.mqtt.codec.decoder.MqttDecoder;
import com.hivemq.client.internal.mqtt.message.publish.MqttPublish;
import com.hivemq.client.internal.mqtt.message.publish.MqttStatefulPublish;
import com.hivemq.client.internal.mqtt.message.subscribe.MqttStatefulSubscribe;
import com.hivemq.client.internal.util.collections.ImmutableIntList;
import com.hivemq.client.mqtt.MqttClientConfig;
import com.hivemq.client.mqtt.datatypes.MqttQos;
import com.hivemq.client.mqtt.mqtt5.datatypes.Mqtt5UserProperty;
import com.hivemq.client.mqtt.mqtt5.message.publish.Mqtt5Publish;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.IntConsumer;
import java.util.stream.Collectors;

/**
 * A Netty handler that sets and reads MQTT's subscription identifiers, and reads packet ids. HiveMQ's client exposes
 * neither, so this class, like {@link LenientDecoder}, uses its internals.
 */
final class IdentifierHandler extends ChannelDuplexHandler {

    /** The user property that takes an identifier through the client. No publisher can know its name. */
    private static final String CARRIER = UUID.randomUUID().toString();

    private final Map<String, Integer> identifierByFilter;
    private final IntConsumer packetIds;

    /** Both are used on the network thread. */
    IdentifierHandler(Map<String, Integer> identifierByFilter, IntConsumer packetIds) {
        this.identifierByFilter = identifierByFilter;
        this.packetIds = packetIds;
    }

    /** The identifiers of the subscriptions that brought a message. */
    static Set<Integer> subscriptionsOf(Mqtt5Publish publish) {
        return publish.getUserProperties().asList().stream()
                .filter(IdentifierHandler::isCarrier)
                .map(property -> Integer.valueOf(property.getValue().toString()))
                .collect(Collectors.toUnmodifiableSet());
    }

    static boolean isCarrier(Mqtt5UserProperty property) {
        return property.getName().toString().equals(CARRIER);
    }

    /** Adds this handler to the connection. Call it from the client's connected listener. */
    void install(MqttClientConfig client) {
        ((MqttClientConnectionConfig) client.getConnectionConfig().orElseThrow())
                .getChannel()
                .pipeline()
                .addAfter(MqttDecoder.NAME, null, this);
    }

    @Override
    public void write(ChannelHandlerContext context, Object packet, ChannelPromise promise) {
        var unused =
                context.write(packet instanceof MqttStatefulSubscribe request ? identified(request) : packet, promise);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object packet) {
        context.fireChannelRead(packet instanceof MqttStatefulPublish publish ? read(publish) : packet);
    }

    private MqttStatefulSubscribe identified(MqttStatefulSubscribe request) {
        String filter =
                request.stateless().getSubscriptions().get(0).getTopicFilter().toString();
        return request.stateless()
                .createStateful(
                        request.getPacketIdentifier(),
                        identifierByFilter.getOrDefault(
                                filter, MqttStatefulSubscribe.DEFAULT_NO_SUBSCRIPTION_IDENTIFIER));
    }

    private MqttStatefulPublish read(MqttStatefulPublish packet) {
        MqttPublish publish = packet.stateless();
        if (publish.getQos() != MqttQos.AT_MOST_ONCE) {
            packetIds.accept(packet.getPacketIdentifier());
        }
        ImmutableIntList identifiers = packet.getSubscriptionIdentifiers();
        if (identifiers.isEmpty()) {
            return packet;
        }
        var properties = publish.getUserProperties().extend();
        for (int i = 0; i < identifiers.size(); i++) {
            properties.add(CARRIER, Integer.toString(identifiers.get(i)));
        }
        return publish.extend()
                .userProperties(properties.build())
                .build()
                .createStateful(packet.getPacketIdentifier(), packet.isDup(), packet.getTopicAlias(), identifiers);
    }
}

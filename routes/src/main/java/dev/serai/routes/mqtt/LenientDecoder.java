package dev.serai.routes.mqtt;

import com.hivemq.client.internal.mqtt.MqttClientConnectionConfig;
import com.hivemq.client.internal.mqtt.codec.decoder.MqttDecoder;
import com.hivemq.client.internal.mqtt.codec.decoder.MqttDecoderContext;
import com.hivemq.client.internal.mqtt.codec.decoder.MqttDecoderException;
import com.hivemq.client.internal.mqtt.codec.decoder.MqttMessageDecoder;
import com.hivemq.client.internal.mqtt.codec.decoder.MqttMessageDecoders;
import com.hivemq.client.internal.mqtt.message.MqttMessage;
import com.hivemq.client.mqtt.MqttClientConfig;
import com.hivemq.client.mqtt.MqttVersion;
import com.hivemq.client.mqtt.mqtt5.message.Mqtt5MessageType;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.lang.reflect.Field;
import java.util.Arrays;

/**
 * A decoder that accepts a PUBLISH packet that breaks the protocol. HiveMQ's client would disconnect, only to be sent
 * the packet again. With this decoder, the client sees a valid {@link WrappedPublish}, and acks that in order like any
 * other message.
 *
 * <p>The client has no setting or hook for this, so this class uses its internals.
 */
final class LenientDecoder implements MqttMessageDecoder {

    private static final int PUBLISH = Mqtt5MessageType.PUBLISH.getCode();

    private final MqttMessageDecoder strict;
    private final MqttVersion version;

    private LenientDecoder(MqttMessageDecoder strict, MqttVersion version) {
        this.strict = strict;
        this.version = version;
    }

    /**
     * Installs the decoder. Call it from the client's connected listener, which runs before the packet after the
     * CONNACK is decoded.
     */
    static void install(MqttClientConfig client) {
        MqttClientConnectionConfig connection =
                (MqttClientConnectionConfig) client.getConnectionConfig().orElseThrow();
        MqttDecoder decoder = connection.getChannel().pipeline().get(MqttDecoder.class);
        try {
            Field table = MqttDecoder.class.getDeclaredField("decoders");
            table.setAccessible(true);
            table.set(decoder, new Table((MqttMessageDecoders) table.get(decoder), client.getMqttVersion()));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("This version of HiveMQ's client is not the one that Serai was built for.", e);
        }
    }

    @Override
    public MqttMessage decode(int flags, ByteBuf packet, MqttDecoderContext context) throws MqttDecoderException {
        int start = packet.readerIndex();
        try {
            return strict.decode(flags, packet, context);
        } catch (MqttDecoderException refusal) {
            byte[] wrapper = WrappedPublish.wrap(flags, packet.readerIndex(start), version)
                    .orElseThrow(() -> refusal);
            return strict.decode(flags, Unpooled.wrappedBuffer(wrapper), context);
        }
    }

    /** One connection's copy of the decoders, which the client otherwise shares across the JVM. */
    private static final class Table extends MqttMessageDecoders {

        Table(MqttMessageDecoders shared, MqttVersion version) {
            Arrays.setAll(decoders, shared::get);
            decoders[PUBLISH] = new LenientDecoder(decoders[PUBLISH], version);
        }
    }
}

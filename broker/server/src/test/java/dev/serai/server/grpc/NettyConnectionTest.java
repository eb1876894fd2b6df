package dev.serai.server.grpc;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.netty.shaded.io.netty.buffer.Unpooled;
import io.grpc.netty.shaded.io.netty.channel.embedded.EmbeddedChannel;
import io.grpc.netty.shaded.io.netty.handler.codec.http2.Http2CodecUtil;
import io.grpc.netty.shaded.io.netty.handler.codec.http2.Http2Exception;
import java.time.Duration;
import java.util.HexFormat;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A connection with no call, on Netty's manual clock. */
class NettyConnectionTest {

    private static final String EMPTY_SETTINGS = "000000040000000000";
    private static final String PING_ACK = "000008060100000000" + "0000000000000000";

    private final EmbeddedChannel channel = new EmbeddedChannel();

    @BeforeEach
    void connect() throws Http2Exception {
        channel.freezeTime();
        NettyConnection.serve(channel, Duration.ZERO, stream -> {});
        channel.writeInbound(Http2CodecUtil.connectionPrefaceBuf());
        receive(EMPTY_SETTINGS);
    }

    @AfterEach
    void close() {
        channel.finishAndReleaseAll();
    }

    @Test
    void staysOpenOnlyWhileItsClientAnswersPings() {
        for (int i = 0; i < 3; i++) {
            letAMinutePass();
            receive(PING_ACK);
        }
        letAMinutePass();
        assertThat(channel.isOpen()).isTrue();

        letAMinutePass();
        assertThat(channel.isOpen()).isFalse();
    }

    private void receive(String frame) {
        channel.writeInbound(Unpooled.wrappedBuffer(HexFormat.of().parseHex(frame)));
    }

    private void letAMinutePass() {
        channel.advanceTimeBy(1, TimeUnit.MINUTES);
        channel.runPendingTasks();
    }
}

package dev.serai.broker.internal.embedded;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.google.protobuf.util.Timestamps;
import com.google.pubsub.v1.SeekRequest;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import java.time.Instant;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** Reads the error about damaged messages as an operator would. */
final class DamageAdvice {

    private static final Pattern TIME = Pattern.compile("seek to (\\S+Z)");

    private DamageAdvice() {}

    /** Asserts that a consumer is told of damage, and returns the seek that the error advises. */
    static SeekRequest seek(String subscription, ThrowingCallable receive) {
        BrokerException failure = catchThrowableOfType(BrokerException.class, receive);
        assertThat(failure).isNotNull().extracting(BrokerException::code).isEqualTo(Code.DATA_LOSS);
        Matcher time = TIME.matcher(failure.getMessage());
        assertThat(time.find()).as(failure.getMessage()).isTrue();
        return SeekRequest.newBuilder()
                .setSubscription(subscription)
                .setTime(Timestamps.fromMillis(Instant.parse(time.group(1)).toEpochMilli()))
                .build();
    }
}

package dev.serai.broker.internal.embedded;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.rpc.Code;
import dev.serai.broker.Subscriber;
import dev.serai.broker.admin.BrokerHealth;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

@Isolated("Awaitility fails any test that waits while a thread dies")
class EngineErrorTest extends BrokerFixture {
    private Subscriber subscriber;

    @BeforeEach
    void publishOne() {
        create(named("billing"));
        subscriber = subscribe("billing");
        publish("kept");
    }

    @Test
    void recoversFromAnErrorInARound() {
        failNextSyncWith(new OutOfMemoryError("Java heap space"));

        assertThat(refusal(Code.UNAVAILABLE, publishAsync())).contains("Java heap space");
        publish("later");

        assertThat(pull(subscriber)).extracting(BrokerFixture::text).containsExactly("kept", "later");
    }

    @Test
    void isDownWithTheCauseIfTheRecoveryFailsToo() {
        failNextSyncWith(new Error() {
            @Override
            public String getMessage() {
                throw new OutOfMemoryError("no room to recover");
            }
        });

        assertThat(refusal(Code.UNAVAILABLE, publishAsync())).contains("is down", "no room to recover");
        assertThat(refusal(Code.UNAVAILABLE, broker.listTopics("shop"))).contains("no room to recover");
        assertThat(broker.health().state()).isEqualTo(BrokerHealth.State.DOWN);
        assertThat(broker.health().detail()).contains("serai-engine", "no room to recover");
        assertThatThrownBy(() -> {
                    while (!subscriber.receive(1, Duration.ofSeconds(30)).isEmpty()) {}
                })
                .hasMessageContaining("no room to recover");
    }

    private void failNextSyncWith(Error error) {
        disk.beforeSync = () -> {
            disk.beforeSync = () -> {};
            throw error;
        };
    }

    private CompletableFuture<List<String>> publishAsync() {
        return broker.publish(topic("orders"), List.of(message("unconfirmed").build()));
    }
}

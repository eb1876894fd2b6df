package dev.serai.camel;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.reflect.Reflection;
import dev.serai.broker.Broker;
import dev.serai.broker.Subscriber;
import dev.serai.camel.testing.RouteTestSupport;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.camel.health.HealthCheck;
import org.apache.camel.health.HealthCheckAware;
import org.apache.camel.health.HealthCheckRegistry;
import org.apache.camel.impl.health.DefaultHealthCheckRegistry;
import org.junit.jupiter.api.Test;

class ReaderErrorTest extends RouteTestSupport {
    private final AtomicBoolean failing = new AtomicBoolean(true);

    @Override
    protected Broker openBroker() {
        Broker real = super.openBroker();
        return Reflection.newProxy(Broker.class, (proxy, method, arguments) -> {
            Object result = method.invoke(real, arguments);
            return method.getName().equals("subscribe")
                    ? ((CompletableFuture<?>) result).thenApply(this::failingOnce)
                    : result;
        });
    }

    @Test
    void aConsumerWhoseThreadDiesIsDownUntilItsRouteIsStartedAgain() throws Exception {
        camel.getCamelContextExtension()
                .addContextPlugin(HealthCheckRegistry.class, new DefaultHealthCheckRegistry(camel));
        start(routes -> routes.from(BILLING).routeId("billing").process(record));

        eventually(() -> health().getState() == HealthCheck.State.DOWN);
        assertThat(health().getMessage().orElseThrow()).contains("The consumer of billing is down", "no room");
        eventually(() -> status("billing").subscribers() == 0);

        camel.getRouteController().stopRoute("billing");
        camel.getRouteController().startRoute("billing");
        publishAndAssertAttempts("order", 1);
        assertThat(health().getState()).isEqualTo(HealthCheck.State.UP);
    }

    private Subscriber failingOnce(Object real) {
        return Reflection.newProxy(Subscriber.class, (proxy, method, arguments) -> {
            if (method.getName().equals("receive") && failing.getAndSet(false)) {
                throw new OutOfMemoryError("no room");
            }
            return method.invoke(real, arguments);
        });
    }

    private HealthCheck.Result health() {
        return ((HealthCheckAware) camel.getRoute("billing").getConsumer())
                .getHealthCheck()
                .call();
    }
}

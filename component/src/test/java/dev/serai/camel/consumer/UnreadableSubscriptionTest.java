package dev.serai.camel.consumer;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.reflect.Reflection;
import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Subscriber;
import dev.serai.camel.testing.RouteTestSupport;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.camel.Exchange;
import org.junit.jupiter.api.Test;

/** A subscription that damage has stopped accepts each new subscriber, and then fails it. */
class UnreadableSubscriptionTest extends RouteTestSupport {

    @Test
    void aFaultThatLastsIsReportedOnce() throws Exception {
        Queue<String> problems = new ConcurrentLinkedQueue<>(List.of("damage", "damage", "other damage"));
        component().setBrokerInstance(Reflection.newProxy(Broker.class, (proxy, method, arguments) -> {
            String problem = method.getName().equals("subscribe") ? problems.poll() : null;
            return problem == null ? method.invoke(broker, arguments) : completedFuture(failingWith(problem));
        }));
        List<String> reported = new CopyOnWriteArrayList<>();

        start(r -> {
            r.onException(Exception.class)
                    .handled(true)
                    .process(exchange -> reported.add(exchange.getProperty(Exchange.EXCEPTION_CAUGHT, Exception.class)
                            .getMessage()));
            r.from(BILLING + "&bridgeErrorHandler=true").process(record);
        });

        eventually(() -> reported.contains("other damage"));
        assertThat(reported).containsExactly("damage", "other damage");
    }

    private static Subscriber failingWith(String problem) {
        return Reflection.newProxy(Subscriber.class, (proxy, method, arguments) -> switch (method.getName()) {
            case "receive" -> throw new BrokerException(Code.DATA_LOSS, problem);
            case "equals" -> proxy == arguments[0];
            case "unsettled" -> 0;
            default -> null;
        });
    }
}

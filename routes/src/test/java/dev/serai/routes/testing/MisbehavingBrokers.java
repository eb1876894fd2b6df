package dev.serai.routes.testing;

import com.google.common.reflect.Reflection;
import dev.serai.broker.Broker;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntPredicate;
import java.util.function.UnaryOperator;

/** Wraps brokers so that they misbehave in ways that Pub/Sub's API allows. */
public final class MisbehavingBrokers {

    private MisbehavingBrokers() {}

    /** The same broker, but that the chosen streams, counted from one, do not deliver the message with this text. */
    public static Broker of(Broker broker, String text, IntPredicate streams) {
        AtomicInteger opened = new AtomicInteger();
        return changing(
                Broker.class,
                broker,
                "subscribe",
                answer -> streams.test(opened.incrementAndGet())
                        ? ((CompletableFuture<?>) answer).thenApply(subscriber -> of((Subscriber) subscriber, text))
                        : answer);
    }

    /** The same object, but that the results of one method are changed. */
    public static <T> T changing(Class<T> type, T original, String name, UnaryOperator<Object> change) {
        return Reflection.newProxy(type, (proxy, method, arguments) -> {
            try {
                Object result = method.invoke(original, arguments);
                return method.getName().equals(name) ? change.apply(result) : result;
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
        });
    }

    private static Subscriber of(Subscriber subscriber, String text) {
        List<Delivery> withheld = new ArrayList<>();
        Subscriber filtered = changing(Subscriber.class, subscriber, "receive", received -> {
            List<Delivery> passed = new ArrayList<>();
            for (Object one : (List<?>) received) {
                Delivery delivery = (Delivery) one;
                (delivery.message().getData().toStringUtf8().equals(text) ? withheld : passed).add(delivery);
            }
            return passed;
        });
        return Reflection.newProxy(Subscriber.class, (proxy, method, arguments) -> {
            if (method.getName().equals("close")) {
                withheld.forEach(Delivery::release);
            }
            return method.invoke(filtered, arguments);
        });
    }
}

package dev.serai.examples.quarkus;

import jakarta.inject.Singleton;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Stands in for a payment service, which charges an order once however often it is asked. */
@Singleton
class Bank {

    private final CopyOnWriteArrayList<String> charges = new CopyOnWriteArrayList<>();

    void charge(String order) {
        if (order.contains("expired")) {
            throw new IllegalStateException("The card has expired");
        }
        // Any message may come twice. With add() here, the test under @Chaos fails.
        charges.addIfAbsent(order);
    }

    List<String> charges() {
        return List.copyOf(charges);
    }
}

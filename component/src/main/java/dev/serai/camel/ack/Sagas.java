package dev.serai.camel.ack;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.jspecify.annotations.Nullable;

/** The open {@link Saga}s of one Camel context. Only its id ties a saga's actions to the exchange that began it. */
final class Sagas {

    private final Map<String, Saga> open = new ConcurrentHashMap<>();

    static @Nullable String idOf(Exchange exchange) {
        return exchange.getMessage().getHeader(Exchange.SAGA_LONG_RUNNING_ACTION, String.class);
    }

    /** Returns null if the message is already settled. */
    @Nullable
    Saga begin(String id, Scope scope) {
        Work held = scope.work().hold();
        if (held == null) {
            return null;
        }
        Saga saga = new Saga(scope, held, () -> open.remove(id));
        open.put(id, saga);
        return saga;
    }

    @Nullable
    Saga get(String id) {
        return open.get(id);
    }

    /** Puts a new exchange in its saga's scope, if it is the call of a completion or a compensation, and returns that. */
    @Nullable
    Saga adopt(Exchange exchange, Endpoint endpoint) {
        String id = open.isEmpty() || exchange.getUnitOfWork() != null ? null : idOf(exchange);
        Saga saga = id == null ? null : open.get(id);
        if (saga == null || !saga.isAction(endpoint)) {
            return null;
        }
        Scope.put(exchange, saga);
        return saga;
    }
}

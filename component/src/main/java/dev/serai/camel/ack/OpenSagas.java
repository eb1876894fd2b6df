package dev.serai.camel.ack;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.jspecify.annotations.Nullable;

/**
 * The sagas of one Camel context that keep a message unacked, by their id. Only that id links the exchange of a
 * completion or a compensation to the exchange that began the saga.
 */
final class OpenSagas {

    private final Map<String, SagaScope> open = new ConcurrentHashMap<>();

    static @Nullable String idOf(Exchange exchange) {
        return exchange.getMessage().getHeader(Exchange.SAGA_LONG_RUNNING_ACTION, String.class);
    }

    /** Returns null if the message is already settled. */
    @Nullable
    SagaScope begin(String id, AckScope scope) {
        WorkScope held = scope.work().hold();
        if (held == null) {
            return null;
        }
        SagaScope saga = new SagaScope(scope, held, () -> open.remove(id));
        open.put(id, saga);
        return saga;
    }

    @Nullable
    SagaScope get(String id) {
        return open.get(id);
    }

    /** Puts a new exchange in its saga's scope, if it is the call of a completion or a compensation, and returns that. */
    @Nullable
    SagaScope attachAction(Exchange exchange, Endpoint endpoint) {
        String id = open.isEmpty() || exchange.getUnitOfWork() != null ? null : idOf(exchange);
        SagaScope saga = id == null ? null : open.get(id);
        if (saga == null || !saga.isAction(endpoint)) {
            return null;
        }
        AckScope.put(exchange, saga);
        return saga;
    }
}

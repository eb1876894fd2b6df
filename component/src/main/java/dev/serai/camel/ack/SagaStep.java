package dev.serai.camel.ack;

import java.util.Objects;
import org.apache.camel.Exchange;
import org.apache.camel.RollbackExchangeException;
import org.jspecify.annotations.Nullable;

/** A {@code saga} on Camel's in-memory service. It begins a {@link Saga}, or joins the one that its exchange is in. */
final class SagaStep extends Step {

    private final Sagas sagas;
    private final Saga.Actions actions;
    private @Nullable String outerId;
    private boolean joined;
    private volatile @Nullable Saga begun;

    SagaStep(Scope parent, Sagas sagas, Saga.Actions actions) {
        super(parent);
        this.sagas = sagas;
        this.actions = actions;
    }

    @Override
    void before(Exchange exchange) {
        outerId = Sagas.idOf(exchange);
    }

    /** The saga's id is known only from here on. */
    @Override
    synchronized void stepBegan(Exchange exchange) {
        String id = Sagas.idOf(exchange);
        if (joined || id == null) {
            return;
        }
        joined = true;
        if (!Objects.equals(id, outerId)) {
            begun = sagas.begin(id, this);
        }
        Saga saga = sagas.get(id);
        if (saga != null) {
            saga.expect(actions);
        }
    }

    /** Only an exception makes Camel compensate. Without one, it would complete a saga whose steps were cut short. */
    @Override
    void innerStepEnded(Exchange exchange) {
        Failure failure = failure();
        if (failure != null && exchange.isRollbackOnly() && !exchange.isFailed()) {
            Exception cutShort = new RollbackExchangeException(failure.description(), exchange);
            if (failure.rejected()) {
                Failure.markAsRejection(cutShort);
            }
            exchange.setException(cutShort);
            // The message is delivered again, so no error handler is to take it.
            exchange.getExchangeExtension().setRedeliveryExhausted(true);
            exchange.getExchangeExtension().setFailureHandled(true);
        }
    }

    @Override
    void after(Exchange exchange) {
        Saga saga = begun;
        if (saga != null) {
            saga.decide(exchange.isFailed());
        }
    }
}

package dev.serai.camel.ack;

import java.util.Objects;
import org.apache.camel.Exchange;
import org.apache.camel.RollbackExchangeException;
import org.jspecify.annotations.Nullable;

/**
 * The scope of a {@code saga} step on Camel's in-memory service. It begins a {@link SagaScope}, or joins the one that
 * its exchange is in.
 */
final class SagaStep extends StepScope {

    private final OpenSagas sagas;
    private final SagaScope.Actions actions;
    private @Nullable String outerId;
    private boolean joined;
    private volatile @Nullable SagaScope begun;

    SagaStep(AckScope parent, OpenSagas sagas, SagaScope.Actions actions) {
        super(parent);
        this.sagas = sagas;
        this.actions = actions;
    }

    @Override
    void before(Exchange exchange) {
        outerId = OpenSagas.idOf(exchange);
    }

    /** The saga's id is known only from here on. */
    @Override
    synchronized void stepBegan(Exchange exchange) {
        String id = OpenSagas.idOf(exchange);
        if (joined || id == null) {
            return;
        }
        joined = true;
        if (!Objects.equals(id, outerId)) {
            begun = sagas.begin(id, this);
        }
        SagaScope saga = sagas.get(id);
        if (saga != null) {
            saga.expect(actions);
        }
    }

    /** Only an exception makes Camel compensate. Without one, it would complete a saga whose steps were cut short. */
    @Override
    void innerStepEnded(Exchange exchange) {
        ExchangeFailure failure = failure();
        if (failure != null && exchange.isRollbackOnly() && !exchange.isFailed()) {
            Exception cutShort = new RollbackExchangeException(failure.description(), exchange);
            if (failure.rejected()) {
                ExchangeFailure.markAsRejection(cutShort);
            }
            exchange.setException(cutShort);
            // The message is delivered again, so no error handler is to take it.
            exchange.getExchangeExtension().setRedeliveryExhausted(true);
            exchange.getExchangeExtension().setFailureHandled(true);
        }
    }

    @Override
    void after(Exchange exchange) {
        SagaScope saga = begun;
        if (saga != null) {
            saga.decide(exchange.isFailed());
        }
    }
}

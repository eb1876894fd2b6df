package dev.serai.camel.ack;

import dev.serai.broker.internal.log.SummarizingLogger;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.camel.Exchange;
import org.apache.camel.processor.idempotent.IdempotentConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * The scope of an {@code idempotentConsumer} step. Camel removes its key only if the exchange itself throws. After a
 * rollback, or the failure of a queued copy, the redelivery would be skipped as a duplicate and acked. So the key is
 * removed here.
 */
final class IdempotentStep extends StepScope {

    private static final Logger LOG = SummarizingLogger.of(IdempotentStep.class);

    private final IdempotentConsumer consumer;
    private final AtomicReference<@Nullable String> key = new AtomicReference<>();

    IdempotentStep(AckScope parent, IdempotentConsumer consumer) {
        super(parent);
        this.consumer = consumer;
    }

    @Override
    void before(Exchange exchange) {

        key.set(consumer.getMessageIdExpression().evaluate(exchange, String.class));
    }

    /** The block runs, so the key is no duplicate. */
    @Override
    void stepBegan(Exchange exchange) {
        String added = key.getAndSet(null);
        if (added == null || !consumer.isRemoveOnFailure()) {
            return;
        }
        boolean transacted = exchange.isTransacted();
        WorkScope work = (transacted ? work().outermostTransacted() : work()).hold();
        if (work == null) {
            return;
        }
        // Camel confirms the key when the exchange or a queued copy of it ends, and the removal must come after that.
        work.reportOnlyWhenFinished();
        work.onOutcome(failure -> {
            // With completionEager only a failure inside the block removes the key, unless a rollback undoes the block
            // too.
            if ((consumer.isCompletionEager() && !transacted ? failure() : failure) != null) {
                remove(added);
            }
        });
        work.release();
    }

    /** Whether a scope lies in the block of an {@code idempotentConsumer}, also through a send or a copy. */
    static boolean encloses(AckScope scope) {
        for (AckScope each = scope; each != null; each = each.parent) {
            if (each instanceof IdempotentStep) {
                return true;
            }
        }
        return false;
    }

    private void remove(String added) {
        try {
            consumer.getIdempotentRepository().remove(added);
        } catch (RuntimeException e) {
            LOG.error("The key of a failed message stays in {}, which will skip it as a duplicate", consumer, e);
        }
    }
}

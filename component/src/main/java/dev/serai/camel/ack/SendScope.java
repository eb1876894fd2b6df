package dev.serai.camel.ack;

import java.util.Objects;
import java.util.function.Consumer;
import org.apache.camel.DelegateEndpoint;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.spi.InterceptSendToEndpoint;
import org.apache.camel.util.ObjectHelper;
import org.jspecify.annotations.Nullable;

/**
 * The scope of one send to an endpoint that gives a copy of the exchange to another route: {@code seda:} or
 * {@code kamelet:}. The sender waits for that copy and takes its result, failure included. For a sender that does not
 * wait, there is {@link QueuedSendScope}.
 */
class SendScope extends AckScope {

    private static final boolean HAS_SEDA =
            ObjectHelper.loadClass("org.apache.camel.component.seda.SedaEndpoint", SendScope.class.getClassLoader())
                    != null;

    private final WorkScope work;
    private final Endpoint endpoint;
    /** Null once the send is over. */
    private volatile @Nullable Exchange sender;

    SendScope(AckScope parent, Exchange sender, Endpoint endpoint) {
        super(parent);
        this.work = parent.work();
        this.sender = sender;
        this.endpoint = endpoint;
    }

    /** An exchange is about to be sent. A destination that was computed at run time is checked here. */
    static void sending(AckScope scope, Exchange exchange, Endpoint endpoint) {
        Endpoint target = unwrapped(endpoint);
        String refusal = EndpointRules.refusal(target.getEndpointUri());
        if (refusal != null && scope.work().decidesAnAck()) {
            // Nothing can prevent the send itself by now.
            exchange.setException(new IllegalStateException(target.getEndpointBaseUri() + " " + refusal));
            scope.fail(ExchangeFailure.of(exchange.getException()));
        } else if (target.getEndpointUri().startsWith("kamelet:")) {
            AckScope.put(exchange, new SendScope(scope, exchange, endpoint));
        } else if (HAS_SEDA) {
            SedaSends.begin(scope, exchange, endpoint, target);
        }
    }

    private static Endpoint unwrapped(Endpoint endpoint) {
        if (endpoint instanceof InterceptSendToEndpoint intercepted) {
            return unwrapped(intercepted.getOriginalEndpoint());
        }
        return endpoint instanceof DelegateEndpoint reference && reference.getEndpoint() != null
                ? unwrapped(reference.getEndpoint())
                : endpoint;
    }

    /** A send has returned. */
    static void sent(AckScope scope, Exchange exchange, Endpoint endpoint) {
        AckScope around = scope;
        for (AckScope each = scope;
                each != null && !(each instanceof StepScope step && step.isRunningOn(exchange));
                each = each.parent) {
            if (each instanceof SendScope send && exchange.equals(send.sender) && endpoint.equals(send.endpoint)) {
                send.end(exchange);
                around = send.parent;
                AckScope.put(exchange, around);
                break;
            }
        }
        if (around instanceof StepScope step) {
            step.sent(exchange);
        }
    }

    /** Ends the sends that are still open when a scope ends. Camel sends no event after a producer throws. */
    static void endAllWithin(AckScope scope, Exchange exchange) {
        for (AckScope each = AckScope.of(exchange); each != null && !each.equals(scope); each = each.parent) {
            if (each instanceof SendScope send && send.work.equals(scope.work())) {
                Exchange sender = send.sender;
                if (sender != null) {
                    send.end(sender);
                }
            }
        }
    }

    /**
     * Cancels this send, and begins it again inside a new unit of work. Camel reports the send of a recipient list's
     * copy before it begins that copy's unit of work, but the send belongs inside it.
     */
    final void moveInto(Exchange exchange, Consumer<AckScope> beginWork) {
        sender = null;
        cancelled();
        beginWork.accept(Objects.requireNonNull(parent));
        AckScope scope = AckScope.of(exchange);
        if (scope != null) {
            sending(scope, exchange, endpoint);
        }
    }

    /** This scope is dropped before the send has happened. */
    void cancelled() {}

    private void end(Exchange exchange) {
        sender = null;
        ended(exchange);
    }

    void ended(Exchange exchange) {
        // An interrupted wait for the copy sets no exception.
        if (Thread.currentThread().isInterrupted() && !exchange.isFailed()) {
            fail(new ExchangeFailure("its wait for " + endpoint.getEndpointBaseUri() + " was interrupted"));
        }
    }

    /** The exchange that is being sent, until the send is over. */
    final @Nullable Exchange sender() {
        return sender;
    }

    @Override
    final WorkScope work() {
        return work;
    }

    @Override
    void copyFailed(Exchange copy, ExchangeFailure failure) {}
}

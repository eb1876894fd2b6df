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
 * One send to an endpoint that gives a copy of the exchange to another route: {@code seda:} or {@code kamelet:}. In this
 * plain form the sender waits for that copy and takes its result, failure included. A {@link HandOff} does not wait.
 */
class Send extends Scope {

    private static final boolean HAS_SEDA =
            ObjectHelper.loadClass("org.apache.camel.component.seda.SedaEndpoint", Send.class.getClassLoader()) != null;

    private final Work work;
    private final Endpoint endpoint;
    /** Null once the send is over. */
    private volatile @Nullable Exchange sender;

    Send(Scope parent, Exchange sender, Endpoint endpoint) {
        super(parent);
        this.work = parent.work();
        this.sender = sender;
        this.endpoint = endpoint;
    }

    /** An exchange is about to be sent, which is when a destination that was computed at run time is judged. */
    static void sending(Scope scope, Exchange exchange, Endpoint endpoint) {
        Endpoint target = unwrapped(endpoint);
        String refusal = Destinations.refusal(target.getEndpointUri());
        if (refusal != null && scope.work().decidesAnAck()) {
            // Nothing can prevent the send itself by now.
            exchange.setException(new IllegalStateException(target.getEndpointBaseUri() + " " + refusal));
            scope.fail(Failure.of(exchange.getException()));
        } else if (target.getEndpointUri().startsWith("kamelet:")) {
            Scope.put(exchange, new Send(scope, exchange, endpoint));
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
    static void sent(Scope scope, Exchange exchange, Endpoint endpoint) {
        Scope around = scope;
        for (Scope each = scope;
                each != null && !(each instanceof Step step && step.isRunningOn(exchange));
                each = each.parent) {
            if (each instanceof Send send && exchange.equals(send.sender) && endpoint.equals(send.endpoint)) {
                send.end(exchange);
                around = send.parent;
                Scope.put(exchange, around);
                break;
            }
        }
        if (around instanceof Step step) {
            step.sent(exchange);
        }
    }

    /** Ends the sends that are still open when a scope ends. A producer that throws is followed by no event. */
    static void endAllWithin(Scope scope, Exchange exchange) {
        for (Scope each = Scope.of(exchange); each != null && !each.equals(scope); each = each.parent) {
            if (each instanceof Send send && send.work.equals(scope.work())) {
                Exchange sender = send.sender;
                if (sender != null) {
                    send.end(sender);
                }
            }
        }
    }

    /**
     * Camel announces the send of a recipient list's copy before it begins the copy's unit of work, which the send has to
     * lie in. So this one is taken back, and begun again in that.
     */
    final void moveInto(Exchange exchange, Consumer<Scope> beginWork) {
        sender = null;
        takenBack();
        beginWork.accept(Objects.requireNonNull(parent));
        Scope scope = Scope.of(exchange);
        if (scope != null) {
            sending(scope, exchange, endpoint);
        }
    }

    void takenBack() {}

    private void end(Exchange exchange) {
        sender = null;
        ended(exchange);
    }

    void ended(Exchange exchange) {
        // An interrupted wait for the copy sets no exception.
        if (Thread.currentThread().isInterrupted() && !exchange.isFailed()) {
            fail(new Failure("its wait for " + endpoint.getEndpointBaseUri() + " was interrupted"));
        }
    }

    /** The exchange that is being sent, until the send is over. */
    final @Nullable Exchange sender() {
        return sender;
    }

    @Override
    final Work work() {
        return work;
    }

    @Override
    void copyFailed(Exchange copy, Failure failure) {}
}

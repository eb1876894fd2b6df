package dev.serai.camel.ack;

import dev.serai.camel.ack.Patterns.Kind;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Function;
import org.apache.camel.AsyncCallback;
import org.apache.camel.CamelContext;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangePropertyKey;
import org.apache.camel.Processor;
import org.apache.camel.builder.EndpointProducerBuilder;
import org.apache.camel.model.EnrichDefinition;
import org.apache.camel.model.FinallyDefinition;
import org.apache.camel.model.MulticastDefinition;
import org.apache.camel.model.ProcessorDefinition;
import org.apache.camel.model.ProcessorDefinitionHelper;
import org.apache.camel.model.RecipientListDefinition;
import org.apache.camel.model.SagaDefinition;
import org.apache.camel.model.SplitDefinition;
import org.apache.camel.model.ToDynamicDefinition;
import org.apache.camel.processor.MulticastProcessor;
import org.apache.camel.processor.idempotent.IdempotentConsumer;
import org.apache.camel.processor.loadbalancer.FailOverLoadBalancer;
import org.apache.camel.spi.BeanIntrospection;
import org.apache.camel.support.CamelContextHelper;
import org.apache.camel.support.PluginHelper;
import org.apache.camel.support.processor.DelegateAsyncProcessor;
import org.jspecify.annotations.Nullable;

/** Chooses the {@link Step} for each of a route's steps, while Camel builds the route. */
final class Steps {

    private final CamelContext context;
    private final Patterns patterns;
    private final Sagas sagas;

    Steps(CamelContext context, Sagas sagas) {
        this.context = context;
        this.patterns = new Patterns(context, text -> String.valueOf(context.resolvePropertyPlaceholders(text)));
        this.sagas = sagas;
    }

    /**
     * Wraps a step.
     *
     * @param target what is to be called
     * @param own the step's own processor, which other interceptors may have wrapped in that
     */
    Processor track(ProcessorDefinition<?> step, Processor target, Processor own) {
        Kind kind = Patterns.kind(step);
        String refusal = patterns.refusal(step);
        Processor processor = kind == Kind.POLL ? new Poll(target) : target;
        return new TrackedProcessor(
                step.getParent() instanceof FinallyDefinition ? new Finally(processor) : processor,
                kind == null ? Step::new : factory(kind, step, own),
                refusal == null
                        ? null
                        : new Refusal(Patterns.name(step) + "()", ProcessorDefinitionHelper.getRouteId(step), refusal)
                                .message("from pubsub:"));
    }

    private Function<Scope, Step> factory(Kind kind, ProcessorDefinition<?> step, Processor own) {
        return switch (kind) {
            case PLAIN, POLL, CONSUMER_CONTROL -> Step::new;
            case OWN_CODE -> OwnCode::new;
            case LOAD_BALANCER -> own instanceof FailOverLoadBalancer ? Failover::new : Step::new;
            case PARTS -> parts(step, own);
            case DYNAMIC_SEND -> hidesFailures(step) ? MandatorySend::new : Step::new;
            case CIRCUIT_BREAKER -> CircuitBreakerStep::new;
            case IDEMPOTENT_CONSUMER ->
                own instanceof IdempotentConsumer consumer ? scope -> new IdempotentStep(scope, consumer) : Step::new;
            case SAGA -> saga((SagaDefinition) step);
            case WIRE_TAP, BUFFER -> UnawaitedStep::new;
        };
    }

    private Function<Scope, Step> parts(ProcessorDefinition<?> step, Processor own) {
        String text = null;
        if (step instanceof SplitDefinition split) {
            text = split.getTimeout();
        } else if (step instanceof MulticastDefinition multicast) {
            text = multicast.getTimeout();
        } else if (step instanceof RecipientListDefinition<?> list) {
            text = list.getTimeout();
        }
        Duration timeout = CamelContextHelper.parseDuration(context, text);
        if (timeout == null || timeout.toMillis() <= 0) {
            boolean sequential = own instanceof MulticastProcessor parts && !parts.isParallelProcessing();
            return scope -> new PartsStep(scope, sequential);
        }
        boolean splits = step instanceof SplitDefinition;
        return scope -> new TimedStep(scope, timeout, splits ? PartCount.ofSplit() : PartCount.ofMulticast());
    }

    private boolean hidesFailures(ProcessorDefinition<?> step) {
        return step instanceof EnrichDefinition enrich
                ? patterns.isOn(enrich.getIgnoreInvalidEndpoint()) || patterns.isOn(enrich.getAggregateOnException())
                : patterns.isOn(((ToDynamicDefinition) step).getIgnoreInvalidEndpoint());
    }

    private Function<Scope, Step> saga(SagaDefinition saga) {
        if (!patterns.isInMemory(saga)) {
            // A coordinator that stores the saga answers for its actions.
            return Step::new;
        }
        Saga.Actions actions = new Saga.Actions(action(saga, "completion"), action(saga, "compensation"));
        return scope -> new SagaStep(scope, sagas, actions);
    }

    /** By introspection, since the getter returns a holder of the URI in Camel 4.17 and the URI itself in 4.22. */
    private @Nullable Endpoint action(SagaDefinition saga, String name) {
        BeanIntrospection beans = PluginHelper.getBeanIntrospection(context);
        if (beans.getOrElseProperty(saga, name + "EndpointProducerBuilder", null, false)
                instanceof EndpointProducerBuilder builder) {
            return builder.resolve(context);
        }
        Object action = beans.getOrElseProperty(saga, name, null, false);
        Object uri = action == null ? null : beans.getOrElseProperty(action, "uri", action, false);
        return uri == null ? null : context.getEndpoint(uri.toString());
    }

    /** The next target is the route's way to handle the failure of one. */
    private static final class Failover extends Step {

        Failover(Scope parent) {
            super(parent);
        }

        @Override
        boolean handledFailedCopies() {
            return true;
        }
    }

    /** The user's code has the results of the copies that it sends, but not of those that its annotations send. */
    private static final class OwnCode extends Step {

        private @Nullable Object outerRecipient;

        OwnCode(Scope parent) {
            super(parent);
        }

        @Override
        void before(Exchange exchange) {
            outerRecipient = exchange.getProperty(ExchangePropertyKey.RECIPIENT_LIST_ENDPOINT);
        }

        @Override
        void copyFailed(Exchange copy, Failure failure) {
            if (!Objects.equals(copy.getProperty(ExchangePropertyKey.RECIPIENT_LIST_ENDPOINT), outerRecipient)) {
                super.copyFailed(copy, failure);
            }
        }
    }

    /** A step whose copies do not work for the message: a wire tap's, or those that a repository answers for. */
    private static final class UnawaitedStep extends Step {

        UnawaitedStep(Scope parent) {
            super(parent);
        }

        @Override
        void before(Exchange exchange) {
            Scope.put(exchange, null);
        }
    }

    /** A step that has an option to go on, without an exception, when it could not send. */
    private static final class MandatorySend extends PartsStep {

        private volatile boolean sent;

        MandatorySend(Scope parent) {
            super(parent, true);
        }

        @Override
        void sent(Exchange sender) {
            sent = true;
            super.sent(sender);
        }

        @Override
        void after(Exchange exchange) {
            if (!sent && !exchange.isFailed()) {
                abort(exchange, new Failure("a step ignored that it could not send to its endpoint"));
            }
        }
    }

    /** A step of {@code doFinally}. If an exception is on its way out, Camel puts that back over the step's own. */
    private static final class Finally extends DelegateAsyncProcessor {

        Finally(Processor step) {
            super(step);
        }

        @Override
        public boolean process(Exchange exchange, AsyncCallback callback) {
            Scope scope = Scope.of(exchange);
            if (scope == null
                    || exchange.getProperty(ExchangePropertyKey.EXCEPTION_CAUGHT) == null
                    || exchange.getProperty(ExchangePropertyKey.EXCEPTION_HANDLED) != null) {
                return processor.process(exchange, callback);
            }
            return processor.process(exchange, doneSync -> {
                if (exchange.isFailed()) {
                    scope.fail(Failure.of(exchange.getException()));
                }
                callback.done(doneSync);
            });
        }
    }

    /** Runs for every exchange, since one that works for no message yet may poll one here. */
    private static final class Poll extends DelegateAsyncProcessor {

        Poll(Processor poll) {
            super(poll);
        }

        @Override
        public boolean process(Exchange exchange, AsyncCallback callback) {
            return processor.process(exchange, doneSync -> {
                PolledMessage.afterPoll(exchange);
                callback.done(doneSync);
            });
        }
    }
}

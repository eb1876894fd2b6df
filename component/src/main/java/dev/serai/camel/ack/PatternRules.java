package dev.serai.camel.ack;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableMap;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.camel.CamelContext;
import org.apache.camel.model.AggregateDefinition;
import org.apache.camel.model.DynamicRouterDefinition;
import org.apache.camel.model.LoopDefinition;
import org.apache.camel.model.OnCompletionDefinition;
import org.apache.camel.model.PollEnrichDefinition;
import org.apache.camel.model.ProcessorDefinition;
import org.apache.camel.model.RecipientListDefinition;
import org.apache.camel.model.RoutingSlipDefinition;
import org.apache.camel.model.SagaDefinition;
import org.apache.camel.processor.aggregate.MemoryAggregationRepository;
import org.apache.camel.saga.CamelSagaService;
import org.apache.camel.saga.InMemorySagaService;
import org.jspecify.annotations.Nullable;

/**
 * Says how each of Camel's patterns (EIPs) is followed, and which uses of them are refused because they cannot be. A
 * pattern that is not listed is refused, so one that a later Camel adds cannot lose a message.
 */
final class PatternRules {

    /** What has to be watched, beyond the copies and the failures that every {@link StepScope} sees. */
    enum Kind {
        PLAIN,
        /** The user's code, which has the results of any copies that it sends. */
        USER_CODE,
        /** It makes parts, and may stop waiting for them. */
        PARTS,
        /** It sends to one computed destination, and may hide that it could not. */
        DYNAMIC_SEND,
        POLL,
        LOAD_BALANCER,
        CIRCUIT_BREAKER,
        IDEMPOTENT_CONSUMER,
        SAGA,
        /** Its copy is no part of the message's work. */
        WIRE_TAP,
        /** It completes the exchange and keeps a copy for later. */
        BUFFER,
        /** It controls the route's consumer, which works only with a consumer that is made for it. */
        CONSUMER_CONTROL
    }

    private static final Map<String, Kind> KINDS = kinds();

    private final CamelContext context;
    private final UnaryOperator<String> placeholders;

    /** @param placeholders resolves the placeholders in an option of a step */
    PatternRules(CamelContext context, UnaryOperator<String> placeholders) {
        this.context = context;
        this.placeholders = placeholders;
    }

    private static Map<String, Kind> kinds() {
        Map<Kind, String> names = Map.ofEntries(
                Map.entry(Kind.PLAIN, """
                        a2aSubTask choice claimCheck convertBodyTo convertHeaderTo convertVariableTo delay doCatch
                        doFinally doTry dynamicRouter filter intercept interceptFrom interceptSendToEndpoint kamelet log
                        loop marshal onCompletion onException pipeline policy removeHeader removeHeaders
                        removeProperties removeProperty removeVariable rollback routingSlip sample serviceCall setBody
                        setExchangePattern setHeader setHeaders setProperty setVariable setVariables sort step stop
                        threads throttle throwException to tokenizer transacted transform transformDataType unmarshal
                        validate"""),
                Map.entry(Kind.USER_CODE, "bean process script"),
                Map.entry(Kind.PARTS, "multicast recipientList split"),
                Map.entry(Kind.DYNAMIC_SEND, "enrich toD"),
                Map.entry(Kind.POLL, "poll pollEnrich"),
                Map.entry(Kind.LOAD_BALANCER, "loadBalance"),
                Map.entry(Kind.CIRCUIT_BREAKER, "circuitBreaker"),
                Map.entry(Kind.IDEMPOTENT_CONSUMER, "idempotentConsumer"),
                Map.entry(Kind.SAGA, "saga"),
                Map.entry(Kind.WIRE_TAP, "wireTap"),
                Map.entry(Kind.BUFFER, "aggregate resequence"),
                Map.entry(Kind.CONSUMER_CONTROL, "pausable resumable"));
        ImmutableMap.Builder<String, Kind> kinds = ImmutableMap.builder();
        names.forEach((kind, list) -> Splitter.onPattern("\\s").split(list).forEach(name -> kinds.put(name, kind)));
        return kinds.buildOrThrow();
    }

    /** A pattern's kind, or null if it is unknown. */
    static @Nullable Kind kind(ProcessorDefinition<?> step) {
        return KINDS.get(name(step));
    }

    static String name(ProcessorDefinition<?> step) {
        // Camel gives a saga the short name "output", as it does any block without a name of its own.
        return step instanceof SagaDefinition ? "saga" : step.getShortName();
    }

    /**
     * Why a message could not be acked safely after this step, or null if it could. The text continues a sentence that
     * begins with the step's name.
     */
    @Nullable
    String refusal(ProcessorDefinition<?> step) {
        Kind kind = kind(step);
        if (kind == null) {
            return "is a pattern that this version of Serai does not know. Take it out, put it behind wireTap(), or set"
                    + " ackMode=NONE and ack the messages yourself.";
        }
        if (kind == Kind.BUFFER && !(step instanceof AggregateDefinition aggregate && isPersistent(aggregate))) {
            return "holds them only in memory, so a crash would lose them. Use from() with batchSize to get messages in"
                    + " bulk, or with messageOrderingEnabled to get them in order. Otherwise give aggregate() a"
                    + " persistent repository, or set ackMode=NONE and ack them yourself.";
        }
        String skipping = skippingOption(step);
        if (skipping != null) {
            return "can skip work without failing, since it has " + skipping + ". Take that option out. To go on after"
                    + " an exception, catch it with doTry() or onException().";
        }
        if (isParallelOnCompletion(step)) {
            return "runs on a thread pool after the exchange is over. Take out its parallelProcessing or executorService,"
                    + " and send what need not be awaited to wireTap().";
        }
        if (step instanceof SagaDefinition saga
                && saga.getCompletionMode() != null
                && placeholders.apply(saga.getCompletionMode()).equalsIgnoreCase("MANUAL")
                && isInMemory(saga)) {
            return "stays open in memory after the exchange is over, so a crash would lose its completion. Use"
                    + " completionMode AUTO, or a saga service that stores its sagas.";
        }
        return null;
    }

    private @Nullable String skippingOption(ProcessorDefinition<?> step) {
        if ((step instanceof RecipientListDefinition<?> list && isOn(list.getIgnoreInvalidEndpoints()))
                || (step instanceof RoutingSlipDefinition<?> slip && isOn(slip.getIgnoreInvalidEndpoints()))
                || (step instanceof DynamicRouterDefinition<?> router && isOn(router.getIgnoreInvalidEndpoints()))) {
            return "ignoreInvalidEndpoints";
        }
        if (step instanceof PollEnrichDefinition poll && isOn(poll.getIgnoreInvalidEndpoint())) {
            return "ignoreInvalidEndpoint";
        }
        if (step instanceof LoopDefinition loop && isOn(loop.getBreakOnShutdown())) {
            return "breakOnShutdown";
        }
        if (step instanceof AggregateDefinition aggregate && isOn(aggregate.getIgnoreInvalidCorrelationKeys())) {
            return "ignoreInvalidCorrelationKeys";
        }
        if (step instanceof AggregateDefinition aggregate && isOn(aggregate.getDiscardOnAggregationFailure())) {
            return "discardOnAggregationFailure";
        }
        return null;
    }

    boolean isParallelOnCompletion(@Nullable ProcessorDefinition<?> step) {
        return step instanceof OnCompletionDefinition block
                && (isOn(block.getParallelProcessing())
                        || block.getExecutorServiceBean() != null
                        || block.getExecutorServiceRef() != null);
    }

    boolean isOn(@Nullable String option) {
        return option != null && Boolean.parseBoolean(placeholders.apply(option));
    }

    boolean isInMemory(SagaDefinition saga) {
        Object service = saga.getSagaServiceBean();
        if (service == null && saga.getSagaService() != null) {
            service = lookUp(placeholders.apply(saga.getSagaService()));
        } else if (service == null) {
            service = context.hasService(CamelSagaService.class);
        }
        return (service != null ? service : context.getRegistry().findSingleByType(CamelSagaService.class))
                instanceof InMemorySagaService;
    }

    private boolean isPersistent(AggregateDefinition aggregate) {
        Object repository = aggregate.getAggregationRepositoryBean();
        if (repository == null && aggregate.getAggregationRepository() != null) {
            String name = placeholders.apply(aggregate.getAggregationRepository());
            if (name.startsWith("#class:") || name.startsWith("#type:")) {
                return !name.endsWith(MemoryAggregationRepository.class.getName());
            }
            return !(lookUp(name) instanceof MemoryAggregationRepository);
        }
        return repository != null && !(repository instanceof MemoryAggregationRepository);
    }

    private @Nullable Object lookUp(String reference) {
        return context.getRegistry().lookupByName(reference.replaceFirst("^#(bean:)?", ""));
    }
}

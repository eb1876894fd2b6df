package dev.serai.camel.ack;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.apache.camel.AggregationStrategy;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.builder.AggregationStrategies;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.model.ChoiceDefinition;
import org.apache.camel.model.CircuitBreakerDefinition;
import org.apache.camel.model.ProcessorDefinition;
import org.apache.camel.model.RouteDefinition;
import org.apache.camel.model.SagaPropagation;
import org.apache.camel.model.TryDefinition;
import org.apache.camel.support.ExpressionAdapter;
import org.apache.camel.support.processor.idempotent.MemoryIdempotentRepository;

/** A route that a seed makes out of Camel's patterns, nested up to three deep. Its leaves are the work. */
final class RandomRoute {

    private static final int DEPTH = 3;
    private static final String NO_WAIT = "?waitForTaskToComplete=Never";
    private static final String WAIT = "?waitForTaskToComplete=Always&timeout=0";

    /** Keeps the last part, and hides its exception as well as it can. */
    private static final AggregationStrategy HIDES_EXCEPTIONS = (earlier, part) -> {
        part.setException(null);
        return part;
    };

    /** A piece of work, and the patterns around it from the outside in. */
    record Leaf(int number, List<Pattern> around) {

        boolean isTapped() {
            return around.contains(Pattern.WIRE_TAP);
        }

        /** Whether the consumer's thread goes on to the next message without waiting for this. */
        boolean isQueued() {
            return around.stream().anyMatch(pattern -> pattern.name().startsWith("QUEUE"));
        }
    }

    /** One use of a pattern: where it goes, and how to give it its steps. */
    private record Use(
            RouteBuilder r,
            ProcessorDefinition<?> in,
            Consumer<ProcessorDefinition<?>> steps,
            Processor handler,
            String name) {

        void around(ProcessorDefinition<?> block) {
            steps.accept(block);
        }

        /** Makes the steps a route of their own, and returns its URI. */
        String route(String scheme) {
            steps.accept(r.from(scheme + ":" + name));
            return scheme + ":" + name;
        }

        String idle(String scheme) {
            r.from(scheme + ":idle-" + name).log("idle");
            return scheme + ":idle-" + name;
        }

        String fanOut() {
            String uri = "seda:" + name + "?multipleConsumers=true";
            steps.accept(r.from(uri));
            r.from(uri).log("idle");
            return uri;
        }

        /** A destination that no check of the definitions can know. */
        ExpressionAdapter computed(String uris) {
            return new ExpressionAdapter() {
                @Override
                public Object evaluate(Exchange exchange) {
                    return uris;
                }
            };
        }
    }

    @SuppressWarnings("ImmutableEnumChecker") // The lambdas hold no state.
    enum Pattern {
        SPLIT(u -> u.around(u.in.split(u.r.constant("a,b")))),
        SPLIT_GROUPED(u -> u.around(u.in.split(u.r.constant("a,b"), AggregationStrategies.groupedBody()))),
        SPLIT_HIDING(
                u -> u.around(u.in.split(u.r.constant("a,b"), HIDES_EXCEPTIONS).streaming())),
        SPLIT_PARALLEL(
                u -> u.around(u.in.split(u.r.constant("a,b"), HIDES_EXCEPTIONS).parallelProcessing())),
        SPLIT_STOPPING(u -> u.around(u.in.split(u.r.constant("a,b")).stopOnException())),
        SPLIT_SHARED(
                u -> u.around(u.in.split(u.r.constant("a,b"), HIDES_EXCEPTIONS).shareUnitOfWork())),
        MULTICAST(u -> u.around(u.in.multicast().log("idle").pipeline())),
        MULTICAST_PARALLEL(u -> u.around(u.in.multicast(HIDES_EXCEPTIONS)
                .parallelProcessing()
                .log("idle")
                .pipeline())),
        RECIPIENT_LIST(u -> u.in.recipientList(u.computed(u.route("direct") + "," + u.idle("direct")))
                .aggregationStrategy(HIDES_EXCEPTIONS)),
        RECIPIENT_LIST_SHARED(u -> u.in.recipientList(u.computed(u.route("direct") + "," + u.idle("direct")))
                .aggregationStrategy(HIDES_EXCEPTIONS)
                .shareUnitOfWork()),
        RECIPIENT_LIST_WAITING(u -> u.in.recipientList(u.r.constant(u.route("seda") + WAIT))),
        ROUTING_SLIP(u -> u.in.routingSlip(u.computed(u.idle("direct") + "," + u.route("direct")))),
        ROUTING_SLIP_WAITING(
                u -> u.in.routingSlip(u.r.constant(u.route("seda") + WAIT + "," + u.idle("seda") + NO_WAIT))),
        DYNAMIC_ROUTER(u -> {
            String uri = u.route("direct");
            u.in.removeProperty(u.name).dynamicRouter().exchange(exchange -> {
                boolean first = exchange.getProperty(u.name) == null;
                exchange.setProperty(u.name, true);
                return first ? uri : null;
            });
        }),
        ENRICH(u -> u.in.enrich(u.route("direct"), (original, resource) -> original)),
        ENRICH_ANYWAY(u -> u.in.enrich(u.route("direct"), (original, resource) -> original, true)),
        DIRECT(u -> u.in.to(u.route("direct"))),
        TO_DYNAMIC(
                u -> u.in.setProperty("next", u.r.constant(u.route("direct"))).toD("${exchangeProperty.next}")),
        KAMELET(u -> {
            u.around(u.r.routeTemplate(u.name).from("kamelet:source"));
            u.in.to("kamelet:" + u.name);
        }),
        SEDA_WAITING(u -> u.in.to(u.route("seda") + WAIT)),
        SEDA_WAITING_FOR_MANY(u -> u.in.to(u.fanOut() + WAIT.replace('?', '&'))),
        QUEUE(u -> u.in.to(u.idle("seda") + NO_WAIT).to(u.route("seda") + NO_WAIT)),
        QUEUE_BY_REFERENCE(u -> {
            CamelContext context = u.r.getContext();
            context.getRegistry().bind(u.name, context.getEndpoint(u.route("seda") + NO_WAIT));
            u.in.to("ref:" + u.name);
        }),
        QUEUE_OF_MANY(u -> u.in.to(u.fanOut() + NO_WAIT.replace('?', '&'))),
        QUEUE_IN_SLIP(u -> u.in.routingSlip(u.computed(u.idle("seda") + NO_WAIT + "," + u.route("seda") + NO_WAIT))),
        QUEUE_IN_LIST(u -> u.in.recipientList(u.computed(u.idle("seda") + NO_WAIT + "," + u.route("seda") + NO_WAIT))),
        QUEUE_OF_SAGA(u -> u.in.to(saga(u))),
        THREADS(u -> {
            u.in.threads(1);
            u.around(u.in);
        }),
        DELAY(u -> {
            u.in.delay(1).asyncDelayed();
            u.around(u.in);
        }),
        LOOP(u -> u.around(u.in.loop(2))),
        LOOP_COPYING(u -> u.around(u.in.loop(2).copy())),
        FILTER(u -> u.around(u.in.filter(exchange -> true))),
        STEP(u -> u.around(u.in.step())),
        CHOICE(u -> {
            ChoiceDefinition choice = u.in.choice();
            choice.when(exchange -> false).log("idle");
            u.around(choice.otherwise().pipeline());
        }),
        WITHOUT_PROPERTIES(u -> u.around(u.in.removeProperties("*", "route-*", "Camel*Try*", "TryRouteBlock"))),
        IDEMPOTENT(u -> u.around(
                u.in.idempotentConsumer(u.r.constant("key"), MemoryIdempotentRepository.memoryIdempotentRepository()))),
        CIRCUIT_BREAKER(u -> u.around(u.in.circuitBreaker())),
        FALLBACK(u -> {
            CircuitBreakerDefinition breaker = u.in.circuitBreaker();
            u.around(breaker.pipeline());
            breaker.onFallback().process(u.handler);
        }),
        CATCH(u -> {
            TryDefinition block = u.in.doTry();
            u.around(block.pipeline());
            block.doCatch(Exception.class).process(u.handler);
        }),
        FINALLY(u -> {
            TryDefinition block = u.in.doTry();
            u.around(block.pipeline());
            block.doFinally().log("idle");
        }),
        TOPIC(u -> u.in.loadBalance().topic().to(u.route("direct"), u.idle("direct"))),
        FAILOVER(u -> u.in.loadBalance().failover().to(u.route("direct")).process(u.handler)),
        QUEUE_WITH_ON_COMPLETION(u -> {
            RouteDefinition route = u.r.from("seda:" + u.name);
            u.around(route.log("idle").onCompletion());
            u.in.to("seda:" + u.name + NO_WAIT);
        }),
        WIRE_TAP(u -> u.in.wireTap(u.route("direct")));

        private final Consumer<Use> add;

        Pattern(Consumer<Use> add) {
            this.add = add;
        }

        /** Behind a queue and with no error handler, since only later Camels wait for the completion and rethrow. */
        private static String saga(Use u) {
            u.r.from("seda:saga-" + u.name)
                    .errorHandler(u.r.noErrorHandler())
                    .saga()
                    .propagation(SagaPropagation.REQUIRES_NEW)
                    .completion(u.route("direct"))
                    .log("idle");
            return "seda:saga-" + u.name + NO_WAIT;
        }
    }

    private sealed interface Node {}

    private record Work(Leaf leaf) implements Node {}

    private record Block(Pattern pattern, List<Node> steps) implements Node {}

    final List<Leaf> leaves = new ArrayList<>();
    private final List<Node> steps;
    private final AtomicInteger names = new AtomicInteger();

    RandomRoute(Random random) {
        steps = steps(random, List.of());
    }

    private List<Node> steps(Random random, List<Pattern> around) {
        List<Node> nodes = new ArrayList<>();
        for (int i = random.nextInt(2); i >= 0; i--) {
            if (around.size() == DEPTH || (!around.isEmpty() && random.nextInt(4) == 0)) {
                leaves.add(new Leaf(leaves.size(), around));
                nodes.add(new Work(leaves.get(leaves.size() - 1)));
            } else {
                Pattern pattern = Pattern.values()[random.nextInt(Pattern.values().length)];
                List<Pattern> inner = new ArrayList<>(around);
                inner.add(pattern);
                nodes.add(new Block(pattern, steps(random, inner)));
            }
        }
        return nodes;
    }

    /**
     * Adds the steps to a route.
     *
     * @param work adds a leaf's step
     * @param handler what the patterns that handle an exception then do
     */
    void addTo(
            RouteBuilder r, RouteDefinition route, BiConsumer<Leaf, ProcessorDefinition<?>> work, Processor handler) {
        add(r, route, steps, work, handler);
    }

    private void add(
            RouteBuilder r,
            ProcessorDefinition<?> in,
            List<Node> nodes,
            BiConsumer<Leaf, ProcessorDefinition<?>> work,
            Processor handler) {
        for (Node node : nodes) {
            if (node instanceof Block block) {
                Consumer<ProcessorDefinition<?>> inner = place -> add(r, place, block.steps(), work, handler);
                block.pattern().add.accept(new Use(r, in, inner, handler, "route-" + names.incrementAndGet()));
            } else {
                work.accept(((Work) node).leaf(), in);
            }
        }
    }

    @Override
    public String toString() {
        return leaves.stream()
                .map(leaf -> leaf.number() + " in " + leaf.around())
                .toList()
                .toString();
    }
}

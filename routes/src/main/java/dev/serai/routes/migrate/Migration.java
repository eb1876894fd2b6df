package dev.serai.routes.migrate;

import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.text.Amounts;
import dev.serai.broker.internal.text.Suggestions;
import dev.serai.broker.internal.topology.Topology;
import dev.serai.broker.internal.yaml.YamlNode;
import dev.serai.camel.PubsubComponent;
import dev.serai.routes.bridge.DeclaredBridge;
import dev.serai.routes.cost.PriceSheet;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.StringJoiner;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.camel.CamelContext;
import org.jspecify.annotations.Nullable;

/**
 * The steps of a migration, over the Kafka and Kinesis bridges of a serai.yaml. A step may be killed at any moment and
 * run again. Each throws {@link BrokerException} with a sentence for the user if it cannot go on. One thread uses it.
 *
 * <p>A bridge out that writes to the source of a bridge in, from the same topic, is that bridge's <em>way back</em>. Only
 * {@link #rollback} runs it.
 */
public final class Migration implements AutoCloseable {

    private interface Step<T> {
        T run() throws IOException, InterruptedException;
    }

    private static final long CHECK_MILLIS = 50;

    private final CamelContext camel;
    private final Topology topology;
    private final List<Leg> legs = new ArrayList<>();
    private final List<Leg> chosen;
    private final List<String> passedOver = new ArrayList<>();

    /**
     * Reads the file, and connects to nothing.
     *
     * @param bridge the only one to work on, with its way back; null for all
     * @param camel a context of its own, which it starts if it has to copy, and stops when it is closed
     */
    public Migration(Path file, @Nullable String bridge, CamelContext camel) {
        this.camel = camel;
        YamlNode root = YamlNode.read(file);
        topology = Topology.of(root);
        Map<String, RecordLog.Type> types =
                Maps.uniqueIndex(ServiceLoader.load(RecordLog.Type.class), RecordLog.Type::name);
        for (DeclaredBridge declared : DeclaredBridge.allOf(root, camel)) {
            RecordLog.Type type = types.get(declared.system());
            if (type != null) {
                legs.add(new Leg(declared, type, camel, topology.project()));
            } else if (bridge == null || declared.name().equals(bridge)) {
                passedOver.add("The bridge '" + declared.name() + "' (" + (declared.isOut() ? "to " : "from ")
                        + declared.system() + ") is neither copied nor verified: only Kafka and Kinesis can be read"
                        + " again by position. 'serai run' runs it.");
            }
        }
        chosen = legs.stream()
                .filter(leg -> bridge == null || leg.name().equals(bridge))
                .toList();
        if (chosen.isEmpty() && bridge != null && !passedOver.isEmpty()) {
            throw Refusal.of(passedOver.get(0));
        }
        if (chosen.isEmpty()) {
            throw Refusal.of(file + " has no bridge " + (bridge == null ? "" : "'" + bridge + "' ")
                    + "from or to Kafka or Kinesis."
                    + (bridge == null
                            ? passedOver.stream().map(" "::concat).collect(Collectors.joining())
                            : Suggestions.didYouMean(bridge, Lists.transform(legs, Leg::name))));
        }
    }

    /** A sentence for each bridge of the file that no step works on. */
    public List<String> passedOver() {
        return List.copyOf(passedOver);
    }

    /** Describes the sources, and proposes what Pub/Sub needs. It changes nothing, and needs no broker. */
    public String plan() throws InterruptedException {
        return plan(PriceSheet.bundled(PriceSheet.NEWEST));
    }

    /** The same at these prices, which may {@linkplain PriceSheet#withKafka include Kafka's}. */
    public String plan(PriceSheet prices) throws InterruptedException {
        StringJoiner plans = new StringJoiner("\n");
        for (Leg leg : chosen) {
            plans.add(on(leg, () -> {
                if (leg.bridge().isOut()) {
                    List<Span> parts = leg.log().extent();
                    return leg.name() + ": from the subscription " + Names.id(leg.resource()) + " to "
                            + leg.bridge().system() + ", which is ready with "
                            + Amounts.count(parts.size(), leg.log().hasOffsets() ? "partition" : "shard")
                            + ". A subscription's rate cannot be read without consuming it, so for the cost give that to"
                            + " 'serai cost --throughput'.\n";
                }
                return new Plan(
                                leg,
                                new GroupTopics(leg, legs),
                                legs.stream().anyMatch(out -> out.writesToSourceOf(leg)))
                        .text(prices);
            }));
        }
        return plans.toString();
    }

    /** Applies the file's topics, sets up the evidence, moves each fence to the present, and copies up to it. */
    public void run(Site site, CopyOptions options, Consumer<List<Progress>> display) throws InterruptedException {
        // A mistake in any bridge's settings should show before anything is created.
        chosen.forEach(leg -> leg.bridge().settings());
        topology.applyTo(site.broker());
        start(site);
        List<Leg> in = inbound();
        List<Leg> out = chosen.stream()
                .filter(leg -> leg.bridge().isOut() && !isWayBack(leg, site))
                .toList();
        if (in.isEmpty() && out.isEmpty()) {
            throw Refusal.of(
                    "The bridge '" + chosen.get(0).name() + "' is a way back: 'serai migrate rollback' runs it.");
        }
        for (Leg leg : withWaysBack(site)) {
            on(leg, () -> {
                Fence fence = Copier.prepare(leg, site);
                if (out.contains(leg)) {
                    // It owes what the bridges in are about to bring, even if this run never gets to it.
                    leg.folder(site).store(fence.movedTo(fence.spans(), new BacklogAge(site, leg.resource()).now()));
                }
                return fence;
            });
        }
        if (options.follow()) {
            copy(Stream.concat(in.stream(), out.stream()).toList(), site, options, display);
        } else {
            copy(in, site, options, display);
            copy(out, site, options, display);
        }
    }

    /** Reads both ends of each bridge, and of each way back that has been used, and compares them up to its fence. */
    public List<Verification> verify(Site site) throws InterruptedException {
        List<Verification> verifications = new ArrayList<>();
        for (Leg leg : withWaysBack(site)) {
            boolean dormant = on(
                    leg,
                    () -> isWayBack(leg, site)
                            && leg.folder(site).findFence().filter(Fence::isSet).isEmpty());
            if (!dormant) {
                verifications.add(on(leg, () -> verify(leg, site)));
            }
        }
        if (verifications.isEmpty()) {
            throw Refusal.of("There is nothing to verify until 'serai migrate rollback' has run.");
        }
        return verifications;
    }

    /**
     * Acks on a subscription just what a stopped group had consumed, and says what it did.
     *
     * @param subscription null for the one that {@link #plan} proposes for the group
     * @param positions for Kinesis, a file with the consumer's checkpoints; null for Kafka
     */
    public String cutover(Site site, String group, @Nullable String subscription, @Nullable Path positions)
            throws InterruptedException {
        return cutover(site, group, subscription, positions, null);
    }

    /**
     * The same for a subscription that was created after the copy began.
     *
     * @param backlogOf an older subscription of the topic, whose backlog it takes and leaves unchanged; null for its own
     */
    public String cutover(
            Site site,
            String group,
            @Nullable String subscription,
            @Nullable Path positions,
            @Nullable String backlogOf)
            throws InterruptedException {
        List<Leg> in = inbound();
        if (in.size() != 1) {
            throw Refusal.of("A cut-over is for one bridge from Kafka or Kinesis: name it with --bridge.");
        }
        Leg leg = in.get(0);
        String name = Names.subscription(
                topology.project(), subscription != null ? subscription : Plan.subscriptionFor(group));
        String holder = backlogOf == null ? name : Names.subscription(topology.project(), backlogOf);
        return on(leg, () -> new Cutover(leg, site, group, positions).run(name, holder, legs));
    }

    /** Copies back what did not come from each source, and proposes positions for the groups that were cut over. */
    public List<Proposal> rollback(Site site, double recordsPerSecond, Consumer<List<Progress>> display)
            throws InterruptedException {
        if (inbound().isEmpty()) {
            throw Refusal.of("A rollback undoes a bridge from Kafka or Kinesis, and none is chosen.");
        }
        start(site);
        List<Proposal> proposals = new ArrayList<>();
        for (Leg leg : inbound()) {
            proposals.addAll(on(leg, () -> rollback(leg, site, new CopyOptions(false, recordsPerSecond), display)));
        }
        return proposals;
    }

    @Override
    public void close() {
        camel.stop();
        legs.forEach(Leg::close);
    }

    private Verification verify(Leg leg, Site site) throws IOException, InterruptedException {
        Folder folder = leg.folder(site);
        Fence fence = folder.fence();
        if (!fence.isSet()) {
            throw Refusal.of("The copy of '" + leg.name() + "' has not begun: run 'serai migrate run' again.");
        }
        try (Evidence evidence = new Evidence(folder);
                Scratch scratch = Scratch.at(folder.resolve("comparison"));
                Findings findings = new Findings(folder)) {
            return leg.bridge().isOut()
                    ? new OutboundCheck(leg, site, evidence, scratch.table(), findings)
                            .run(
                                    fence,
                                    legs.stream()
                                            .filter(in -> leadsBack(leg, in, site))
                                            .findFirst())
                    : new InboundCheck(leg, site, evidence, scratch.table(), findings).run(fence, waysBack(leg, site));
        }
    }

    private List<Proposal> rollback(Leg leg, Site site, CopyOptions options, Consumer<List<Progress>> display)
            throws IOException, InterruptedException {
        var unusedFence = leg.folder(site).fence();
        Copier.prepare(leg, site);
        List<Leg> waysBack = waysBack(leg, site);
        if (waysBack.isEmpty()) {
            throw Refusal.of("No bridge leads from the topic of '" + leg.name() + "' back to its source: add the one"
                    + " that 'serai migrate plan' proposes.");
        }
        List<Folder.Handover> handovers = leg.folder(site).handovers();
        handovers.forEach(handover -> site.requireIdle(handover.subscription()));
        DeclaredBridge.Running toldOfEchoes = leg.bridge().startIdle();
        try (toldOfEchoes) {
            leg.awaitTurn(toldOfEchoes, site);
            copy(waysBack, site, options, display);
        }
        // After this, each record up to the fence is either in the topic or a copy of what is.
        copy(List.of(leg), site, options, display);
        List<Proposal> proposals = new ArrayList<>();
        for (Folder.Handover handover : handovers) {
            proposals.add(Proposer.propose(leg, waysBack, site, handover));
        }
        return proposals;
    }

    private static void copy(List<Leg> legs, Site site, CopyOptions options, Consumer<List<Progress>> display)
            throws InterruptedException {
        Map<Leg, Copier> copiers = new LinkedHashMap<>();
        try {
            for (Leg leg : legs) {
                copiers.put(leg, on(leg, () -> new Copier(leg, site, options)));
            }
            while (!copiers.isEmpty()) {
                List<Progress> progress = new ArrayList<>();
                for (Map.Entry<Leg, Copier> copier : copiers.entrySet()) {
                    progress.add(on(copier.getKey(), copier.getValue()::check));
                }
                display.accept(progress);
                if (!options.follow() && progress.stream().allMatch(Progress::reached)) {
                    return;
                }
                Thread.sleep(CHECK_MILLIS);
            }
        } finally {
            copiers.values().forEach(Copier::close);
        }
    }

    private void start(Site site) {
        if (!camel.isStarted()) {
            PubsubComponent pubsub = new PubsubComponent();
            pubsub.setBrokerInstance(site.broker());
            pubsub.setProject(topology.project());
            camel.addComponent("pubsub", pubsub);
            camel.start();
        }
    }

    private List<Leg> inbound() {
        return chosen.stream().filter(leg -> !leg.bridge().isOut()).toList();
    }

    private List<Leg> withWaysBack(Site site) {
        return Stream.concat(chosen.stream(), inbound().stream().flatMap(leg -> waysBack(leg, site).stream()))
                .distinct()
                .toList();
    }

    private List<Leg> waysBack(Leg in, Site site) {
        return legs.stream().filter(out -> leadsBack(out, in, site)).toList();
    }

    private boolean isWayBack(Leg out, Site site) {
        return legs.stream().anyMatch(in -> leadsBack(out, in, site));
    }

    private static boolean leadsBack(Leg out, Leg in, Site site) {
        return out.bridge().isOut()
                && site.find(out.resource())
                        .map(subscription -> subscription.getTopic().equals(in.resource()))
                        .orElse(true)
                && out.writesToSourceOf(in);
    }

    @CanIgnoreReturnValue
    private static <T> T on(Leg leg, Step<T> step) throws InterruptedException {
        try {
            return step.run();
        } catch (IOException | RuntimeException e) {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            throw Refusal.explaining(leg.name(), e);
        }
    }
}

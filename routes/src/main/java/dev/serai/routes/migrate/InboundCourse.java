package dev.serai.routes.migrate;

import static dev.serai.broker.BrokerException.await;

import com.google.common.collect.Comparators;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.BrokerException;
import dev.serai.routes.bridge.DeclaredBridge;
import dev.serai.routes.bridge.Intake;
import java.util.List;
import java.util.Map;

/** A bridge in has reached its fence when its checkpoints have passed the end of every span. */
record InboundCourse(Leg leg, Site site) implements Course {

    @Override
    public List<Span> begin(String topic) throws InterruptedException {
        RecordLog log = leg.log();
        Subscription evidence = Evidence.settings(leg.name(), topic, "");
        boolean existed = site.find(evidence.getName()).isPresent();
        Claim claim = new Claim(leg, site);
        try (DeclaredBridge.Running idle = leg.bridge().startIdle()) {
            Evidence.subscribe(site, evidence);
            Intake intake;
            try {
                // On a cluster, the first check spares the wait for a node that runs the bridge.
                requireNeverRun(claim, idle);
                intake = leg.awaitTurn(idle, site);
                requireNeverRun(claim, idle);
            } catch (BrokerException refusal) {
                if (!existed) {
                    await(site.broker().deleteSubscription(evidence.getName()));
                }
                throw refusal;
            }
            claim.stake();
            try {
                return log.pin(intake);
            } catch (RuntimeException e) {
                // Or else checkpoints that the bridge makes elsewhere would later pass for this starting point.
                claim.withdraw();
                throw e;
            }
        }
    }

    @Override
    public List<Span> extend(List<Span> spans) throws InterruptedException {
        return leg.log().extend(spans);
    }

    @Override
    public DeclaredBridge.Running start(double rate) {
        return leg.bridge().startIn(rate);
    }

    @Override
    public boolean hasReached(Fence fence, DeclaredBridge.Running running) {
        return remaining(fence, running).stream().allMatch(Span::isEmpty);
    }

    @Override
    public double fraction(Fence fence, DeclaredBridge.Running running) {
        double whole = width(fence.spans());
        return whole == 0 ? 0 : 1 - width(remaining(fence, running)) / whole;
    }

    private List<Span> remaining(Fence fence, DeclaredBridge.Running running) {
        Map<String, Position> copied = leg.log().copied(running.checkpoints());
        return fence.spans().stream()
                .filter(span -> !span.note().equals(Span.GONE))
                .map(span -> span.between(
                        Comparators.max(span.from(), copied.getOrDefault(span.part(), span.from())), span.to()))
                .toList();
    }

    private void requireNeverRun(Claim claim, DeclaredBridge.Running idle) {
        if (!claim.isUnused() && !idle.checkpoints().list("", "", 1).isEmpty()) {
            throw Refusal.of("The bridge '" + leg.name() + "' has already run, but has no fence here, so what it"
                    + " copied cannot be verified: give it a new name and a new topic.");
        }
    }

    private static double width(List<Span> spans) {
        return spans.stream().mapToDouble(span -> span.width().doubleValue()).sum();
    }
}

package dev.serai.routes.migrate;

import static dev.serai.broker.BrokerException.await;

import com.google.common.base.Stopwatch;
import com.google.pubsub.v1.Subscription;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.routes.bridge.BridgeStatus;
import dev.serai.routes.bridge.DeclaredBridge;
import java.io.IOException;
import java.util.List;

/** A bridge out has reached its fence when its subscription holds nothing that was published before it. */
final class OutboundCourse implements Course {

    private final Leg leg;
    private final Site site;
    private final BacklogAge age;
    private final Stopwatch sinceProbe = Stopwatch.createStarted();

    OutboundCourse(Leg leg, Site site) {
        this.leg = leg;
        this.site = site;
        this.age = new BacklogAge(site, leg.resource());
    }

    @Override
    public List<Span> begin(String topic) throws IOException, InterruptedException {
        List<Span> target = leg.log().extent();
        String filter = await(site.broker().getSubscription(leg.resource())).getFilter();
        Subscription evidence = Evidence.settings(leg.name(), topic, filter);
        Evidence.subscribe(site, evidence);
        // What is already waiting is owed too.
        BacklogCopy.transfer(site, leg.resource(), evidence.getName());
        leg.folder(site).storeEvidenceReadUntil(new BacklogAge(site, evidence.getName()).ackedUntil());
        return target;
    }

    @Override
    public List<Span> extend(List<Span> spans) {
        return spans;
    }

    @Override
    public long now() throws InterruptedException {
        return age.now();
    }

    @Override
    public DeclaredBridge.Running start(double rate) {
        return leg.bridge().startOut(rate);
    }

    @Override
    public boolean hasReached(Fence fence, DeclaredBridge.Running running) {
        long sinceFence = System.currentTimeMillis() - fence.takenMillis();
        return site.status(leg.resource())
                .map(status -> status.backlogMessages() == 0
                        || status.oldestUnackedAge().toMillis() < sinceFence)
                .orElseGet(() -> isAckedPast(fence));
    }

    @Override
    public double fraction(Fence fence, DeclaredBridge.Running running) {
        BridgeStatus status = running.status();
        double done = (double) status.published() + status.echoes() + status.quarantined();
        return site.status(leg.resource())
                .map(backlog -> done / Math.max(1, done + backlog.backlogMessages()))
                .orElse(0.0);
    }

    private boolean isAckedPast(Fence fence) {
        if (sinceProbe.elapsed().compareTo(site.probeInterval()) < 0) {
            return false;
        }
        try {
            return age.ackedUntil() > fence.takenMillis();
        } catch (BrokerException e) {
            if (e.code() != Code.UNAVAILABLE && e.code() != Code.DEADLINE_EXCEEDED) {
                throw e;
            }
            // The bridge outlasts an outage, so the copy should too.
            return false;
        } finally {
            sinceProbe.reset().start();
        }
    }
}

package dev.serai.routes.migrate;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.serai.routes.bridge.BridgeStatus;
import dev.serai.routes.bridge.DeclaredBridge;
import dev.serai.routes.bridge.Gaps;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One bridge at work for a migration, and the keeper of its fence. Closing it stops the bridge. */
final class Copier implements AutoCloseable {

    private static final int MAX_GAPS = 100;

    private final Leg leg;
    private final Site site;
    private final Course course;
    private final boolean follow;
    private final DeclaredBridge.Running running;
    private Fence fence;
    private long movedMillis;

    /** When following, the next fence, which is stored only once it is reached, so that a stop leaves nothing owed. */
    private @Nullable Fence next;

    /** Moves the fence to the present, and starts the bridge. */
    Copier(Leg leg, Site site, CopyOptions options) throws IOException, InterruptedException {
        this.leg = leg;
        this.site = site;
        this.course = courseOf(leg, site);
        this.follow = options.follow();
        fence = moved(prepare(leg, site));
        leg.folder(site).store(fence);
        new Claim(leg, site).noteCopying();
        running = course.start(options.recordsPerSecond());
    }

    /** Sets up a bridge's evidence and starting point, or checks that those of an earlier run are still there. */
    @CanIgnoreReturnValue
    static Fence prepare(Leg leg, Site site) throws IOException, InterruptedException {
        String topic = leg.topic(site);
        Claim claim = new Claim(leg, site);
        Fence stored = leg.folder(site).findFence().orElse(null);
        if (stored == null) {
            List<Span> spans = courseOf(leg, site).begin(topic);
            Receipts.keep(leg, site);
            Fence first = new Fence(claim.stake(), topic, Fence.NOT_SET, false, spans, List.of());
            leg.folder(site).store(first);
            return first;
        }
        if (!claim.id().equals(Optional.of(stored.id())) || !topic.equals(stored.topic())) {
            throw Refusal.of("The migration of '" + leg.name() + "' began with another --broker or topic, and would be"
                    + " copied again from its start: go on as it began, or give the bridge a new name.");
        }
        if (site.find(Evidence.subscriptionOf(leg.name(), topic)).isEmpty()) {
            throw Refusal.of("The subscription '" + leg.name() + "-verify' is gone, so no more can be verified: to copy"
                    + " without evidence, use 'serai run'.");
        }
        Receipts.keep(leg, site);
        return stored;
    }

    /** Looks at the bridge, and stores the fence as reached if it is. */
    Progress check() throws IOException, InterruptedException {
        if (!fence.reached()) {
            storeIfReached(fence);
        } else if (next != null) {
            storeIfReached(next);
        } else if (follow
                && System.currentTimeMillis() - movedMillis
                        > 2 * site.patience().toMillis()) {
            next = tryToMove();
        }
        BridgeStatus status = running.status();
        double fraction = fence.reached() ? 1 : course.fraction(fence, running);
        return new Progress(
                leg.name(), status.published(), status.quarantined(), fraction, fence.reached(), status.problem());
    }

    @Override
    public void close() {
        running.close();
    }

    private Fence moved(Fence from) throws InterruptedException {
        movedMillis = System.currentTimeMillis();
        return from.movedTo(course.extend(from.spans()), course.now());
    }

    private @Nullable Fence tryToMove() throws InterruptedException {
        try {
            return moved(fence);
        } catch (RuntimeException e) {
            // The bridge outlasts an outage, and reports it. The fence moves again afterwards.
            return null;
        }
    }

    private void storeIfReached(Fence goal) throws IOException {
        if (course.hasReached(goal, running)) {
            List<Gaps.Entry> gaps = new Gaps(site.broker(), leg.name()).list("", MAX_GAPS);
            fence = goal.reachedWith(gaps.stream().map(Gaps.Entry::description).toList());
            leg.folder(site).store(fence);
            next = null;
        }
    }

    private static Course courseOf(Leg leg, Site site) {
        return leg.bridge().isOut() ? new OutboundCourse(leg, site) : new InboundCourse(leg, site);
    }
}

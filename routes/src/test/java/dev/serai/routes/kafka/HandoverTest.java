package dev.serai.routes.kafka;

import static dev.serai.broker.BrokerException.await;
import static dev.serai.routes.testing.BridgeFixture.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.broker.ManualClock;
import dev.serai.broker.StateStore;
import dev.serai.routes.bridge.BridgeStatus.State;
import dev.serai.routes.bridge.Intake;
import dev.serai.routes.bridge.Source;
import dev.serai.routes.testing.BridgeFixture;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

/** A leader that keeps failing lets the other nodes try. Each node has a clock of its own. */
class HandoverTest extends ClusterCase {

    private static final String REASON = "The source cannot be reached.";
    private static final Duration SECOND = Duration.ofSeconds(1);

    private final Map<BridgeFixture, ManualClock> clocks = new HashMap<>();
    private final Set<BridgeFixture> cutOff = ConcurrentHashMap.newKeySet();
    private final List<BridgeFixture> sessions = new CopyOnWriteArrayList<>();
    private volatile Intake latest;
    private List<StateStore.Entry> lastState = List.of();

    @Test
    void aLeaderThatAloneIsCutOffHandsOnAndStandsAgain() throws Exception {
        start(true);
        cutOff.add(first);

        eventually().until(() -> {
            clocks.get(first).advance(SECOND);
            return second.status().state() == State.RUNNING;
        });
        assertThat(first.status().lastError()).isEqualTo(REASON);
        passTimeUntil(() -> first.status().state() == State.STANDBY);

        cutOff.clear();
        second.stop();
        passTimeUntil(() -> first.status().state() == State.RUNNING);
    }

    @Test
    void whileAllAreCutOffEachHasATurnAndAllKeepShowingWhy() throws Exception {
        addNode();
        start(false);
        cutOff.addAll(nodes);
        followLeaderUntil(() -> nodes.stream().allMatch(node -> node.status().state() == State.DOWN));

        followLeaderUntil(() -> allShowWhy() && sessions.size() == 3 && latest.isStopping());
        assertThat(sessions).containsExactlyInAnyOrderElementsOf(nodes);
        passTimeUntil(() -> allShowWhy() && sessions.size() > 3);

        cutOff.clear();
        passTimeUntil(() -> nodes.stream()
                .map(node -> node.status().state())
                .sorted()
                .toList()
                .equals(List.of(State.RUNNING, State.STANDBY, State.STANDBY)));
    }

    /** Some sources report an outage by throwing, and some retry by themselves. */
    private void start(boolean throwing) throws Exception {
        for (BridgeFixture node : nodes) {
            Source source = intake -> {
                latest = intake;
                sessions.add(node);
                do {
                    if (!cutOff.contains(node)) {
                        intake.connected();
                    } else if (throwing) {
                        throw new IOException(REASON);
                    } else {
                        intake.disconnected(REASON);
                    }
                } while (intake.pause(SECOND));
            };
            clocks.put(node, new ManualClock(Instant.now()));
            node.beforeStart(camel -> {
                camel.getRegistry().bind("source", source);
                camel.getRegistry().bind("clock", clocks.get(node));
            });
        }
        startAll("scripted: {total: 0}");
    }

    private boolean allShowWhy() {
        assertThat(nodes).allSatisfy(node -> assertThat(node.status().problem())
                .isIn(REASON, "Another node reports: " + REASON));
        return true;
    }

    private void passTimeUntil(Callable<Boolean> condition) {
        eventually().until(() -> {
            clocks.values().forEach(clock -> clock.advance(SECOND));
            return condition.call();
        });
    }

    /** Gives the others a second only when the leader has written, so that a slow Kafka is not taken for a vacancy. */
    private void followLeaderUntil(Callable<Boolean> condition) {
        eventually().until(() -> {
            BridgeFixture leader = sessions.get(sessions.size() - 1);
            if (!latest.isStopping()) {
                clocks.get(leader).advance(SECOND);
            }
            List<StateStore.Entry> state = await(leader.broker().state().list("", "", 100));
            if (!state.equals(lastState)) {
                lastState = state;
                nodes.stream().filter(node -> !node.equals(leader)).forEach(node -> clocks.get(node)
                        .advance(SECOND));
            }
            return condition.call();
        });
    }
}

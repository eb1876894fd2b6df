package dev.serai.broker.internal.embedded.loop;

import dev.serai.broker.BrokerException;
import java.util.List;
import java.util.function.Predicate;

/** A command that reads or changes a subscription's backlog, and so waits for a seek or a peek that was called before it. */
final class SubscriptionCommand implements Command {
    private final Predicate<Engine> mustWait;
    private final Command command;
    private boolean applied;

    SubscriptionCommand(String subscription, Command command) {
        this(engine -> engine.jobs().holds(subscription), command);
    }

    private SubscriptionCommand(Predicate<Engine> mustWait, Command command) {
        this.mustWait = mustWait;
        this.command = command;
    }

    /**
     * A commit that acks messages of these subscriptions. It does not wait for a seek, and must refuse itself during one.
     * The seek would make its deliveries void anyway, and until then its permit would hold up other topics' publishes.
     */
    static SubscriptionCommand ofCommit(List<String> subscriptions, Command commit) {
        return new SubscriptionCommand(engine -> waitsForPeek(engine, subscriptions), commit);
    }

    private static boolean waitsForPeek(Engine engine, List<String> subscriptions) {
        boolean held = false;
        for (String subscription : subscriptions) {
            if (engine.jobs().holds(subscription)) {
                if (engine.catalog().isSeeking(subscription)) {
                    return false;
                }
                held = true;
            }
        }
        return held;
    }

    @Override
    public void apply(Engine engine) {
        applied = !mustWait.test(engine);
        if (applied) {
            command.apply(engine);
        }
    }

    @Override
    public boolean isFinished() {
        return applied;
    }

    @Override
    public void committed(Engine engine) {
        command.committed(engine);
    }

    @Override
    public void aborted(BrokerException why) {
        command.aborted(why);
    }
}

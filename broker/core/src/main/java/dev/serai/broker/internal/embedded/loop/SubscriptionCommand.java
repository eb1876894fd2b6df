package dev.serai.broker.internal.embedded.loop;

import dev.serai.broker.BrokerException;

/** A command that reads or changes a subscription's backlog, and so waits for a seek that was called before it. */
final class SubscriptionCommand implements Command {

    private final String subscription;
    private final Command command;
    private boolean applied;

    SubscriptionCommand(String subscription, Command command) {
        this.subscription = subscription;
        this.command = command;
    }

    @Override
    public void apply(Engine engine) {
        applied = !engine.jobs().holds(subscription);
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

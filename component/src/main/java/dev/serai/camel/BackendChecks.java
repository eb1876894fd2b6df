package dev.serai.camel;

import static com.google.common.base.Preconditions.checkArgument;
import static dev.serai.broker.BrokerException.await;

import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Capability;

/** Finds at a consumer's start what its broker cannot do, which would otherwise fail every message. */
final class BackendChecks {

    private BackendChecks() {}

    static void check(PubsubEndpoint endpoint) {
        Broker broker = endpoint.broker();
        PubsubConfiguration options = endpoint.getConfiguration();
        checkArgument(
                options.getDeadLetterOn() == null
                        || BrokerException.awaitIfPermitted(broker.getSubscription(endpoint.subscriptionName()))
                                .isPresent(),
                "deadLetterOn must find the dead-letter topic of %s, but the credentials may not read the subscription:"
                        + " grant pubsub.subscriptions.get, or leave the option out.",
                endpoint);
        boolean deduplicates = options.isDeduplicate() || options.getDeduplicationKey() != null;
        checkArgument(
                !deduplicates || broker.capabilities().contains(Capability.DEDUPLICATION),
                "The broker of %s cannot deduplicate: leave out deduplicate and deduplicationKey, and make the route idempotent.",
                endpoint);
        if (deduplicates && !broker.capabilities().contains(Capability.ATOMIC_WRITES)) {
            // Its keys go in a directory of their own, which may be locked or read-only.
            await(broker.state().get(""));
        }
    }
}

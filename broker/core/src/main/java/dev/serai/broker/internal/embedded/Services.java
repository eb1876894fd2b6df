package dev.serai.broker.internal.embedded;

import dev.serai.broker.internal.embedded.store.Store;
import java.util.function.Consumer;

/** What all the topics and subscriptions of one engine share. */
record Services(
        Store store,
        Round round,
        Prefetches prefetches,
        ProcessedKeys processedKeys,
        Alarms alarms,
        Isolation isolation,
        Consumer<String> watchers) {}

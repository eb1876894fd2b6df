package dev.serai.camel.ack;

import org.apache.camel.Exchange;

/** The scope of the items of a transacted batch. An item that the route sends by itself joins the transaction through it. */
final class ItemScope extends AckScope {
    private final WorkScope batch;

    ItemScope(WorkScope batch) {
        super(batch);
        this.batch = batch;
    }

    @Override
    WorkScope work() {
        return batch;
    }

    /** The failure stays on the item, where it fails that one alone unless the route clears it. */
    @Override
    void copyFailed(Exchange copy, ExchangeFailure failure) {}
}

package dev.serai.kafka;

/** One partition of one subscription, between two seeks. */
record Slot(long subscription, long generation, int partition) {

    @Override
    public String toString() {
        return subscription + "/" + generation + "/" + partition;
    }
}

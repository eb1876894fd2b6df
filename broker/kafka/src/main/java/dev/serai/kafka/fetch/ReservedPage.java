package dev.serai.kafka.fetch;

import dev.serai.broker.internal.memory.Reservation;

/** A page, and a reservation of its {@linkplain RecordPage#weight weight}, which whoever has the page must close. */
public record ReservedPage(RecordPage page, Reservation memory) {}

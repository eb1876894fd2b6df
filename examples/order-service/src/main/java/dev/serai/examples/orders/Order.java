package dev.serai.examples.orders;

/** A row of the table {@code orders}. Its card is the payment service's token for the card, and never the number. */
record Order(String id, String product, String card, int cents, boolean paid) {}

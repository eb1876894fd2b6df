package dev.serai.examples.orders;

/** The payment service has refused a card, and would do so again. */
class CardDeclinedException extends RuntimeException {

    private static final long serialVersionUID = 1;

    CardDeclinedException(Order order) {
        super("The card of order " + order.id() + " was declined");
    }
}

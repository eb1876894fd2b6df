package dev.serai.examples.orders;

import dev.serai.camel.PubsubConstants;
import org.apache.camel.builder.RouteBuilder;
import org.springframework.dao.DataAccessResourceFailureException;
import org.springframework.stereotype.Component;
import org.springframework.web.client.HttpClientErrorException.TooManyRequests;
import org.springframework.web.client.HttpServerErrorException.ServiceUnavailable;
import org.springframework.web.client.ResourceAccessException;

/** What follows an order. An event holds only the order's id, so a consumer always acts on the order as it is now. */
@Component
class OrderRoutes extends RouteBuilder {

    private static final String DATABASE_DOWN = DataAccessResourceFailureException.class.getName();
    private static final String PAYMENTS_DOWN =
            ResourceAccessException.class.getName() + "," + ServiceUnavailable.class.getName();

    @Override
    public void configure() {
        // The exception is not handled, so the message is nacked, and comes again when the service has asked for it.
        onException(TooManyRequests.class)
                .setHeader(PubsubConstants.RETRY_AFTER, simple("${exception.responseHeaders.getFirst('Retry-After')}"));

        // Both events are rows in the caller's transaction, and are published once that has committed.
        from("direct:placed")
                .routeId("placed")
                .to("pubsub:orders?outbox=#dataSource")
                .to("pubsub:reminders?outbox=#dataSource&delay={{shop.remind-after}}");

        from("pubsub:billing?topic=orders&maxDeliveryAttempts=10"
                        + "&pauseOn=" + DATABASE_DOWN + "," + PAYMENTS_DOWN
                        + "&deadLetterOn=" + CardDeclinedException.class.getName()
                        + "&deadLetterUri=file:{{shop.dead-letters}}")
                .routeId("billing")
                .bean(Orders.class, "find")
                .filter(simple("${body.paid} == false"))
                .bean(Payments.class, "charge")
                .id("charge")
                .bean(Orders.class, "markPaid")
                .log("Order ${body.id} is paid");

        // The mail is published in one write with the ack, so a crash cannot publish it twice.
        from("pubsub:reminding?topic=reminders&transacted=true&pauseOn=" + DATABASE_DOWN)
                .routeId("reminding")
                .bean(Orders.class, "find")
                .filter(simple("${body.paid} == false"))
                .setBody(simple("Please pay for order ${body.id}"))
                .to("pubsub:mails")
                .id("remind");

        // A real shop would send it with Camel's smtp: here.
        from("pubsub:mailing?topic=mails").routeId("mailing").log("Mail: ${body}");
    }
}

package dev.serai.examples.quarkus;

import jakarta.ws.rs.BadRequestException;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.Response;
import org.apache.camel.ProducerTemplate;

/** Takes orders over HTTP. */
@Path("/orders")
public class Orders {

    private final ProducerTemplate camel;
    private final Bank bank;

    Orders(ProducerTemplate camel, Bank bank) {
        this.camel = camel;
        this.bank = bank;
    }

    /** Answers once the order is on disk. */
    @POST
    public Response place(String order) {
        if (order.isBlank()) {
            throw new BadRequestException();
        }
        camel.sendBody("pubsub:orders", order);
        return Response.accepted().build();
    }

    /** The orders charged since the start, one to a line. */
    @GET
    @Path("/charged")
    @Produces(MediaType.TEXT_PLAIN)
    public String charged() {
        return String.join("\n", bank.charges());
    }
}

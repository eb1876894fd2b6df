package dev.serai.examples.orders;

import java.util.Map;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;
import org.springframework.web.client.RestClient;

/** The client of the payment service. */
@Component
class Payments {

    private final RestClient http;

    Payments(RestClient.Builder http, @Value("${shop.payments-url}") String url) {
        this.http = http.baseUrl(url).build();
    }

    /** It is safe to repeat, because the service makes only one charge for each idempotency key. */
    public void charge(Order order) {
        http.post()
                .uri("/charges")
                .header("Idempotency-Key", order.id())
                .body(Map.of("card", order.card(), "cents", order.cents()))
                .retrieve()
                .onStatus(HttpStatus.PAYMENT_REQUIRED::equals, (request, response) -> {
                    throw new CardDeclinedException(order);
                })
                .toBodilessEntity();
    }
}

package dev.serai.examples.orders;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

/** Takes orders over HTTP, charges them, and sends a reminder for those that stay unpaid. */
@SpringBootApplication
public class OrderService {

    /** Runs until Ctrl-C. */
    public static void main(String... args) {
        SpringApplication.run(OrderService.class, args);
    }
}

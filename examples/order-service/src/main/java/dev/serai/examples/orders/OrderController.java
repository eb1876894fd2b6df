package dev.serai.examples.orders;

import org.apache.camel.CamelExecutionException;
import org.springframework.dao.DataAccessResourceFailureException;
import org.springframework.dao.DataIntegrityViolationException;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.dao.EmptyResultDataAccessException;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.transaction.TransactionException;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** The HTTP API. The client chooses an order's id, so it can safely repeat a request that got no answer. */
@RestController
@RequestMapping("/orders/{id}")
class OrderController {

    private final Orders orders;

    OrderController(Orders orders) {
        this.orders = orders;
    }

    @PostMapping
    @ResponseStatus(HttpStatus.CREATED)
    void place(
            @PathVariable("id") String id, @RequestParam("product") String product, @RequestParam("card") String card) {
        orders.place(id, product, card);
    }

    @GetMapping
    Order find(@PathVariable("id") String id) {
        return orders.find(id);
    }

    @ExceptionHandler(EmptyResultDataAccessException.class)
    ProblemDetail unknown() {
        return ProblemDetail.forStatus(HttpStatus.NOT_FOUND);
    }

    @ExceptionHandler(DuplicateKeyException.class)
    ProblemDetail repeated() {
        return ProblemDetail.forStatusAndDetail(HttpStatus.CONFLICT, "This order has already been placed.");
    }

    @ExceptionHandler(DataIntegrityViolationException.class)
    ProblemDetail refused() {
        return ProblemDetail.forStatusAndDetail(
                HttpStatus.UNPROCESSABLE_ENTITY, "The product is not in stock, or the id is malformed.");
    }

    /** The database is down, or Camel is not running: Spring Boot opens the port a moment before it starts Camel. */
    @ExceptionHandler({
        DataAccessResourceFailureException.class,
        TransactionException.class,
        CamelExecutionException.class
    })
    ProblemDetail unavailable() {
        return ProblemDetail.forStatus(HttpStatus.SERVICE_UNAVAILABLE);
    }
}

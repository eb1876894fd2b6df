package dev.serai.examples.orders;

import org.apache.camel.ProducerTemplate;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

/** The orders in the database. */
@Service
class Orders {

    private final JdbcClient database;
    private final ProducerTemplate camel;

    Orders(JdbcClient database, ProducerTemplate camel) {
        this.database = database;
        this.camel = camel;
    }

    /** Stores the order, publishes its events and takes its product from the stock: all of these, or none. */
    @Transactional
    public void place(String id, String product, String card) {
        database.sql("INSERT INTO orders VALUES (?, ?, ?, (SELECT cents FROM products WHERE name = ?), false)")
                .params(id, product, card, product)
                .update();
        camel.sendBody("direct:placed", id);
        // This comes last, because it locks a row that other orders need. It fails if the product is sold out.
        database.sql("UPDATE products SET stock = stock - 1 WHERE name = ?")
                .param(product)
                .update();
    }

    public Order find(String id) {
        return database.sql("SELECT * FROM orders WHERE id = ?")
                .param(id)
                .query(Order.class)
                .single();
    }

    public void markPaid(Order order) {
        database.sql("UPDATE orders SET paid = true WHERE id = ?")
                .param(order.id())
                .update();
    }
}

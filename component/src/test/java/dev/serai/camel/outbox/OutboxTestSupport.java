package dev.serai.camel.outbox;

import dev.serai.camel.testing.DatabaseTestSupport;
import java.util.List;
import javax.sql.DataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;

/** An application whose route {@code direct:order} inserts an order, and publishes it through the outbox. */
abstract class OutboxTestSupport extends DatabaseTestSupport {

    static final String OUTBOX = PLACED + "?outbox=#dataSource";

    DataSource dataSource;

    /** Gives the current Camel context a data source and its transaction manager. */
    void connect() throws Exception {
        dataSource = newPool();
        camel.getRegistry().bind("dataSource", dataSource);
        use(new JdbcTransactionManager(dataSource));
    }

    final void startApplication() throws Exception {
        connect();
        DataSource own = dataSource;
        start(routes -> routes.from("direct:order")
                .transacted()
                .to(OUTBOX)
                .process(exchange -> insertOrder(own, body(exchange))));
    }

    final void order(String id) {
        template().sendBody("direct:order", id);
    }

    /** Waits until the table is empty, and takes what was published. */
    final List<String> relayed() {
        eventually(() -> outboxRows() == 0);
        return placed();
    }
}

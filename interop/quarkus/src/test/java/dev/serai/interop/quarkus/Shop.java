package dev.serai.interop.quarkus;

import jakarta.enterprise.context.ApplicationScoped;
import jakarta.inject.Inject;
import jakarta.persistence.EntityManager;
import jakarta.transaction.Transactional;
import org.apache.camel.ProducerTemplate;

@ApplicationScoped
public class Shop {

    @Inject
    EntityManager entities;

    @Inject
    ProducerTemplate camel;

    /** Hibernate inserts the row only when it flushes, which is after the publish. */
    @Transactional
    public void order(String uri, String id, String receipt) {
        camel.sendBody(uri, id);
        Purchase purchase = new Purchase();
        purchase.id = id;
        purchase.receipt = receipt;
        entities.persist(purchase);
    }
}

package dev.serai.camel.testing;

import static dev.serai.broker.BrokerException.await;

import com.arjuna.ats.arjuna.common.ObjectStoreEnvironmentBean;
import com.arjuna.ats.arjuna.common.arjPropertyManager;
import com.arjuna.common.internal.util.propertyservice.BeanPopulator;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import jakarta.transaction.TransactionManager;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.apache.camel.spring.spi.SpringTransactionPolicy;
import org.junit.jupiter.api.BeforeEach;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.TransactionTemplate;

/** For tests that publish to {@code placed} in transactions. The subscription {@code audit} reads that topic. */
public abstract class TransactionTestSupport extends RouteTestSupport {

    public static final String PLACED = "pubsub:placed";

    private static final String END = "end";

    static {
        arjPropertyManager.getCoordinatorEnvironmentBean().setTransactionStatusManagerEnable(false);
        arjPropertyManager.getObjectStoreEnvironmentBean().setObjectStoreDir("target/narayana");
        BeanPopulator.getNamedInstance(ObjectStoreEnvironmentBean.class, "communicationStore")
                .setObjectStoreDir("target/narayana");
    }

    public PlatformTransactionManager manager;

    @BeforeEach
    final void subscribeToPlaced() {
        subscribe("audit", "placed");
    }

    /** The JTA transaction manager of Quarkus. */
    public static TransactionManager narayana() {
        return com.arjuna.ats.jta.TransactionManager.transactionManager();
    }

    /** Makes this the manager of {@code transacted()} and of {@link #inTransaction}. */
    public final void use(PlatformTransactionManager chosen) {
        manager = chosen;
        camel.getRegistry().bind("PROPAGATION_REQUIRED", new SpringTransactionPolicy(chosen));
    }

    public final void inTransaction(Consumer<TransactionStatus> work) {
        inTransaction(TransactionDefinition.PROPAGATION_REQUIRED, work);
    }

    public final void inTransaction(int propagation, Consumer<TransactionStatus> work) {
        TransactionTemplate transaction = new TransactionTemplate(manager);
        transaction.setPropagationBehavior(propagation);
        transaction.executeWithoutResult(work);
    }

    public final void place(String text) {
        template().sendBody(PLACED, text);
    }

    /** Takes all that has been published to {@code placed} since the last call. */
    public final List<String> placed() {
        await(broker.publish(topic("placed"), List.of(message(END).build())));
        List<String> texts = new ArrayList<>();
        try (Subscriber subscriber = await(broker.subscribe(subscription("audit"), SubscriberOptions.DEFAULTS))) {
            while (!texts.remove(END)) {
                for (Delivery delivery : subscriber.receive(1000, Duration.ofSeconds(TIMEOUT_SECONDS))) {
                    texts.add(delivery.message().getData().toStringUtf8());
                    delivery.ack();
                }
            }
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
        return texts;
    }
}

package dev.serai.benchmarks.peers;

import dev.serai.benchmarks.Pipeline;
import java.io.IOException;
import java.nio.file.Path;
import java.util.function.IntPredicate;
import org.apache.activemq.artemis.api.core.QueueConfiguration;
import org.apache.activemq.artemis.api.core.RoutingType;
import org.apache.activemq.artemis.core.config.Configuration;
import org.apache.activemq.artemis.core.config.impl.ConfigurationImpl;
import org.apache.activemq.artemis.core.server.JournalType;
import org.apache.activemq.artemis.core.server.embedded.EmbeddedActiveMQ;
import org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory;
import org.apache.camel.Component;
import org.apache.camel.component.jms.JmsComponent;
import org.messaginghub.pooled.jms.JmsPoolConnectionFactory;
import org.springframework.jms.connection.JmsTransactionManager;
import org.springframework.transaction.TransactionStatus;

/**
 * Embedded Artemis with a synced journal, through camel-jms and the in-VM transport. It is set up as the performance
 * chapter of its manual advises.
 */
final class ArtemisQueue implements QueueUnderTest {

    /** camel-jms cannot confirm sends asynchronously, so a bulk send keeps this many transactions open instead. */
    private static final int TRANSACTIONS = 2;

    private static final int BATCH = Pipeline.BULK_IN_FLIGHT / TRANSACTIONS;

    private final Workload workload;
    private final Configuration configuration;
    private final EmbeddedActiveMQ server = new EmbeddedActiveMQ();
    private final String url;
    private final ActiveMQConnectionFactory connections;
    private final JmsPoolConnectionFactory pool = new JmsPoolConnectionFactory();

    ArtemisQueue(Workload workload, Path data) throws Exception {
        this.workload = workload;
        int bufferTimeout = bufferTimeoutNanos(workload, data);
        configuration = new ConfigurationImpl()
                .setSecurityEnabled(false)
                .setJMXManagementEnabled(false)
                .setMaxDiskUsage(-1)
                // The server changes this to NIO where it has no libaio.
                .setJournalType(JournalType.ASYNCIO)
                .setJournalBufferTimeout_AIO(bufferTimeout)
                .setJournalBufferTimeout_NIO(bufferTimeout)
                .setJournalMinFiles(10)
                .setJournalPoolFiles(100)
                .addAcceptorConfiguration("in-vm", "vm://0")
                .addQueueConfiguration(QueueConfiguration.of("orders").setRoutingType(RoutingType.ANYCAST));
        configuration.setBrokerInstance(data.toFile());
        server.setConfiguration(configuration).start();

        // The latency workload sends on a schedule, so it must not block.
        // Its messages count when they arrive, which is only after the journal's sync.
        url = "vm://0?cacheDestinations=true&consumerWindowSize=-1&blockOnDurableSend="
                + (workload != Workload.LATENCY);
        connections = new ActiveMQConnectionFactory(url);
        pool.setConnectionFactory(connections);
        pool.setMaxConnections(16);
        pool.setUseAnonymousProducers(false);
    }

    /**
     * The time of one sync, as {@code artemis create} works it out. It is zero if no other send could share the sync.
     */
    private static int bufferTimeoutNanos(Workload workload, Path data) throws IOException {
        return workload == Workload.AWAITED ? 0 : (int) (1e9 / BareDisk.rate(data, 1, 0.1));
    }

    @Override
    public Component component() {
        JmsComponent jms = new JmsComponent();
        jms.setConnectionFactory(connections);
        jms.getConfiguration().setTemplateConnectionFactory(pool);
        return jms;
    }

    @Override
    public String producerUri() {
        return "jms:orders?deliveryPersistent=true&messageIdEnabled=false&messageTimestampEnabled=false";
    }

    @Override
    public String consumerUri() {
        return "jms:orders?consumerType=Simple&acknowledgementModeName=DUPS_OK_ACKNOWLEDGE&disableReplyTo=true";
    }

    @Override
    public String settings() {
        return "%s, pooled-jms, no security, %s journal with datasync %s, buffer timeout %d ns, %d files made ahead%s"
                .formatted(
                        url,
                        configuration.getJournalType(),
                        configuration.isJournalDatasync(),
                        configuration.getJournalBufferTimeout_NIO(),
                        configuration.getJournalMinFiles(),
                        workload == Workload.BULK ? ", " + TRANSACTIONS + " transactions of " + BATCH + " sends" : "");
    }

    @Override
    public void sendInBulk(Pipeline pipeline, IntPredicate more) throws Exception {
        JmsTransactionManager transactions = new JmsTransactionManager(pool);
        BlockingProducers.repeat(TRANSACTIONS, () -> more.test(pipeline.sent()), () -> {
            TransactionStatus transaction = transactions.getTransaction(null);
            for (int i = 0; i < BATCH; i++) {
                pipeline.send();
            }
            transactions.commit(transaction);
        });
    }

    @Override
    public void stop() throws Exception {
        pool.stop();
        connections.close();
        server.stop();
    }
}

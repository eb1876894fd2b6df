package dev.serai.camel;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Splitter;
import dev.serai.broker.Broker;
import dev.serai.broker.internal.rules.Names;
import dev.serai.camel.declare.SubscriptionDeclaration;
import dev.serai.camel.declare.SubscriptionDeclarer;
import dev.serai.camel.message.PubsubHeaderFilterStrategy;
import java.util.List;
import org.apache.camel.Category;
import org.apache.camel.Consumer;
import org.apache.camel.MultipleConsumersSupport;
import org.apache.camel.PollingConsumer;
import org.apache.camel.Processor;
import org.apache.camel.Producer;
import org.apache.camel.spi.Metadata;
import org.apache.camel.spi.UriEndpoint;
import org.apache.camel.spi.UriParam;
import org.apache.camel.spi.UriPath;
import org.apache.camel.support.DefaultEndpoint;
import org.jspecify.annotations.Nullable;

/** Publish to topics and consume from subscriptions of a durable broker with Google Cloud Pub/Sub's semantics. */
@UriEndpoint(
        firstVersion = "0.1.0",
        scheme = PubsubEndpoint.SCHEME,
        title = "Pub/Sub",
        syntax = "pubsub:projectId:destinationName",
        category = Category.MESSAGING,
        headersClass = PubsubConstants.class)
public class PubsubEndpoint extends DefaultEndpoint implements MultipleConsumersSupport {

    static final String SCHEME = "pubsub";

    @UriPath(description = "The project. By default it is the component's.")
    private @Nullable String projectId;

    @UriPath(description = "The topic of a producer, or the subscription of a consumer.")
    @Metadata(required = true)
    private String destinationName;

    @UriParam
    private PubsubConfiguration configuration = new PubsubConfiguration();

    private final SubscriptionDeclarer declarer;

    PubsubEndpoint(String uri, PubsubComponent component, String remaining, SubscriptionDeclarer declarer) {
        super(uri, component);
        this.declarer = declarer;
        EndpointPath path = EndpointPath.parse(remaining);
        projectId = path.project();
        destinationName = path.name();
    }

    @Override
    public Producer createProducer() {
        if (getExchangePattern().isOutCapable()) {
            throw noReply(toString());
        }
        checkArgument(
                !configuration.isTransacted(),
                "transacted=true has no effect on a send to %s: put it on the from() whose ack the send is to join.",
                this);
        checkArgument(
                configuration.getOutbox() == null || configuration.isJoinTransaction(),
                "%s has an outbox, which is written in the transaction, so it cannot have joinTransaction=false.",
                this);
        return new PubsubProducer(this);
    }

    @Override
    public Consumer createConsumer(Processor processor) throws Exception {
        PubsubConsumer consumer = new PubsubConsumer(this, processor, new ConsumerSettings(this), declarer);
        configureConsumer(consumer);
        declarer.declare(List.of(this::declaration));
        return consumer;
    }

    @Override
    public PollingConsumer createPollingConsumer() {
        PollingConsumer consumer = new PubsubPollingConsumer(this, new ConsumerSettings(this));
        declarer.declare(List.of(this::declaration));
        return consumer;
    }

    /** Consumers of one subscription compete for its messages. */
    @Override
    public boolean isMultipleConsumersSupported() {
        return true;
    }

    @Override
    public PubsubComponent getComponent() {
        return (PubsubComponent) super.getComponent();
    }

    /** The URI without its options, which is how messages refer to the endpoint. */
    @Override
    public String toString() {
        return SCHEME + ":" + (projectId == null ? "" : projectId + ":") + destinationName;
    }

    public @Nullable String getProjectId() {
        return projectId;
    }

    public void setProjectId(@Nullable String projectId) {
        this.projectId = projectId;
    }

    public String getDestinationName() {
        return destinationName;
    }

    public void setDestinationName(String destinationName) {
        this.destinationName = destinationName;
    }

    public PubsubConfiguration getConfiguration() {
        return configuration;
    }

    public void setConfiguration(PubsubConfiguration configuration) {
        this.configuration = configuration;
    }

    static IllegalArgumentException noReply(String uri) {
        return new IllegalArgumentException("A send to " + uri + " is InOut, but a topic never replies. Take InOut out."
                + " To get an answer, publish it to a second topic and consume that in another route.");
    }

    Broker broker() {
        return getComponent().activeBroker();
    }

    String project() {
        return projectId != null ? projectId : getComponent().activeProject();
    }

    String topicName() {
        return Names.topic(project(), destinationName);
    }

    String subscriptionName() {
        return Names.subscription(project(), destinationName);
    }

    SubscriptionDeclaration declaration() {
        return UriSubscription.of(this);
    }

    PubsubHeaderFilterStrategy headerFilter() {
        return new PubsubHeaderFilterStrategy(
                commaSeparated(configuration.getAllowedHeaders()),
                configuration.isIncludeAllGoogleProperties(),
                configuration.getHeaderFilterStrategy());
    }

    static List<String> commaSeparated(@Nullable String text) {
        return text == null
                ? List.of()
                : Splitter.on(',').trimResults().omitEmptyStrings().splitToList(text);
    }
}

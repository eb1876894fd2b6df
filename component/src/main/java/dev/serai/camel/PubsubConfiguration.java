package dev.serai.camel;

import dev.serai.broker.SubscriberOptions;
import java.time.Duration;
import javax.sql.DataSource;
import org.apache.camel.spi.HeaderFilterStrategy;
import org.apache.camel.spi.UriParam;
import org.apache.camel.spi.UriParams;
import org.jspecify.annotations.Nullable;

/**
 * An endpoint's options. The setters' Javadoc becomes the catalog. An option that describes the subscription is null
 * unless given, and then leaves that field of the subscription alone.
 */
@UriParams
public class PubsubConfiguration {

    @UriParam(label = "consumer")
    private @Nullable String topic;

    @UriParam(label = "consumer")
    private @Nullable String filter;

    @UriParam(defaultValue = "false")
    private @Nullable Boolean messageOrderingEnabled;

    @UriParam(label = "consumer", defaultValue = "10s")
    private @Nullable Duration ackDeadline;

    @UriParam(label = "consumer")
    private @Nullable Duration minimumBackoff;

    @UriParam(label = "consumer")
    private @Nullable Duration maximumBackoff;

    @UriParam(label = "consumer")
    private @Nullable Integer maxDeliveryAttempts;

    @UriParam(label = "consumer")
    private @Nullable String deadLetterTopic;

    @UriParam(label = "consumer")
    private @Nullable String deadLetterUri;

    @UriParam(label = "consumer")
    private @Nullable String deadLetterOn;

    @UriParam(label = "consumer")
    private @Nullable String pauseOn;

    @UriParam(label = "consumer", defaultValue = "AUTO")
    private AckMode ackMode = AckMode.AUTO;

    @UriParam(label = "consumer", defaultValue = "1")
    private int concurrentConsumers = 1;

    @UriParam(label = "consumer")
    private boolean asyncConsumer;

    @UriParam(label = "consumer")
    private boolean transacted;

    @UriParam(label = "consumer", defaultValue = "1000")
    private @Nullable Integer maxOutstandingMessages;

    @UriParam(label = "consumer", defaultValue = "33554432")
    private long maxOutstandingBytes = SubscriberOptions.DEFAULTS.maxOutstandingBytes();

    @UriParam(label = "consumer", defaultValue = "3600")
    private String maxAckExtensionPeriod = "3600";

    @UriParam(label = "consumer", defaultValue = "0")
    private int batchSize;

    @UriParam(label = "consumer", defaultValue = "0")
    private Duration batchTimeout = Duration.ZERO;

    @UriParam(label = "consumer")
    private boolean deduplicate;

    @UriParam(label = "consumer")
    private @Nullable String deduplicationKey;

    @UriParam(label = "consumer", defaultValue = "7d")
    private Duration deduplicationRetention = Duration.ofDays(7);

    @UriParam(label = "producer")
    private @Nullable Duration delay;

    @UriParam(label = "producer", defaultValue = "true")
    private boolean joinTransaction = true;

    @UriParam(label = "producer")
    private @Nullable DataSource outbox;

    @UriParam(label = "advanced")
    private @Nullable String allowedHeaders;

    @UriParam(label = "advanced")
    private boolean includeAllGoogleProperties;

    @UriParam(label = "advanced")
    private @Nullable HeaderFilterStrategy headerFilterStrategy;

    /** Creates the defaults. */
    public PubsubConfiguration() {}

    public @Nullable String getTopic() {
        return topic;
    }

    /**
     * The topic to subscribe to. Declares both, so that they exist before any route starts. Without it, the
     * subscription must exist or be in the topology file.
     */
    public void setTopic(@Nullable String topic) {
        this.topic = topic;
    }

    public @Nullable String getFilter() {
        return filter;
    }

    /** A Pub/Sub filter on attributes. It cannot change once the subscription exists. */
    public void setFilter(@Nullable String filter) {
        this.filter = filter;
    }

    public @Nullable Boolean getMessageOrderingEnabled() {
        return messageOrderingEnabled;
    }

    /**
     * Whether the subscription delivers the messages of an ordering key in order, one at a time. It cannot change once
     * the subscription exists. A producer always sends the key.
     */
    public void setMessageOrderingEnabled(@Nullable Boolean messageOrderingEnabled) {
        this.messageOrderingEnabled = messageOrderingEnabled;
    }

    public @Nullable Duration getAckDeadline() {
        return ackDeadline;
    }

    /** How long a lease lasts unless extended: whole seconds, from 10s to 600s. */
    public void setAckDeadline(@Nullable Duration ackDeadline) {
        this.ackDeadline = ackDeadline;
    }

    public @Nullable Duration getMinimumBackoff() {
        return minimumBackoff;
    }

    /**
     * The wait before the first retry. It is 1s once any backoff or dead-letter option is given; until then a retry is
     * immediate.
     */
    public void setMinimumBackoff(@Nullable Duration minimumBackoff) {
        this.minimumBackoff = minimumBackoff;
    }

    public @Nullable Duration getMaximumBackoff() {
        return maximumBackoff;
    }

    /** The longest wait before a retry. It is 60s once any backoff or dead-letter option is given. */
    public void setMaximumBackoff(@Nullable Duration maximumBackoff) {
        this.maximumBackoff = maximumBackoff;
    }

    public @Nullable Integer getMaxDeliveryAttempts() {
        return maxDeliveryAttempts;
    }

    /** Turns dead-lettering on, after this many attempts, from 5 to 100. It is 5 if another option turns it on. */
    public void setMaxDeliveryAttempts(@Nullable Integer maxDeliveryAttempts) {
        this.maxDeliveryAttempts = maxDeliveryAttempts;
    }

    public @Nullable String getDeadLetterTopic() {
        return deadLetterTopic;
    }

    /**
     * Turns dead-lettering on, into this topic. It is the subscription's id followed by -dead if another option turns
     * it on.
     */
    public void setDeadLetterTopic(@Nullable String deadLetterTopic) {
        this.deadLetterTopic = deadLetterTopic;
    }

    public @Nullable String getDeadLetterUri() {
        return deadLetterUri;
    }

    /**
     * Turns dead-lettering on, and sends this subscription's dead letters to a Camel endpoint, at least once. Wrap a
     * URI that has options in RAW().
     */
    public void setDeadLetterUri(@Nullable String deadLetterUri) {
        this.deadLetterUri = deadLetterUri;
    }

    public @Nullable String getDeadLetterOn() {
        return deadLetterOn;
    }

    /**
     * Turns dead-lettering on, and skips the retries for these exception classes, separated by commas. Subclasses and
     * causes match.
     */
    public void setDeadLetterOn(@Nullable String deadLetterOn) {
        this.deadLetterOn = deadLetterOn;
    }

    public @Nullable String getPauseOn() {
        return pauseOn;
    }

    /**
     * Exception classes, separated by commas, that mean that something else is down. The message goes back with no attempt used,
     * and the consumer pauses. It then tries one message at a time, and resumes when one does not fail in that way.
     */
    public void setPauseOn(@Nullable String pauseOn) {
        this.pauseOn = pauseOn;
    }

    public AckMode getAckMode() {
        return ackMode;
    }

    /** AUTO acks an exchange that succeeds. NONE leaves that to the route. Both nack an exchange that fails. */
    public void setAckMode(AckMode ackMode) {
        this.ackMode = ackMode;
    }

    public int getConcurrentConsumers() {
        return concurrentConsumers;
    }

    /** The most exchanges being routed at once, each on a thread of its own. */
    public void setConcurrentConsumers(int concurrentConsumers) {
        this.concurrentConsumers = concurrentConsumers;
    }

    public boolean isAsyncConsumer() {
        return asyncConsumer;
    }

    /**
     * Whether a thread takes the next message when its route goes asynchronous, instead of waiting for the exchange.
     * Then only maxOutstandingMessages bounds the work.
     */
    public void setAsyncConsumer(boolean asyncConsumer) {
        this.asyncConsumer = asyncConsumer;
    }

    public boolean isTransacted() {
        return transacted;
    }

    /**
     * Whether all that an exchange publishes is held back, and stored in one write with its ack or not at all. It needs
     * the broker file: or memory:.
     */
    public void setTransacted(boolean transacted) {
        this.transacted = transacted;
    }

    public @Nullable Integer getMaxOutstandingMessages() {
        return maxOutstandingMessages;
    }

    /**
     * The most messages held at once, prefetched or being routed. The default grows to concurrentConsumers times
     * batchSize. On a remote broker it starts from 64.
     */
    public void setMaxOutstandingMessages(@Nullable Integer maxOutstandingMessages) {
        this.maxOutstandingMessages = maxOutstandingMessages;
    }

    public long getMaxOutstandingBytes() {
        return maxOutstandingBytes;
    }

    /** No more messages are taken while this many bytes are held. */
    public void setMaxOutstandingBytes(long maxOutstandingBytes) {
        this.maxOutstandingBytes = maxOutstandingBytes;
    }

    public String getMaxAckExtensionPeriod() {
        return maxAckExtensionPeriod;
    }

    /**
     * For how long the lease of a message being routed is extended: a number of seconds, or a duration such as 2h.
     */
    public void setMaxAckExtensionPeriod(String maxAckExtensionPeriod) {
        this.maxAckExtensionPeriod = maxAckExtensionPeriod;
    }

    public int getBatchSize() {
        return batchSize;
    }

    /** Above 0, the body is a list of up to this many exchanges, one for each message. */
    public void setBatchSize(int batchSize) {
        this.batchSize = batchSize;
    }

    public Duration getBatchTimeout() {
        return batchTimeout;
    }

    /** How long to wait for a batch to fill after its first message. With 0, a batch is whatever is ready. */
    public void setBatchTimeout(Duration batchTimeout) {
        this.batchTimeout = batchTimeout;
    }

    public boolean isDeduplicate() {
        return deduplicate;
    }

    /** Whether to ack, without routing it, a message whose id has been processed. */
    public void setDeduplicate(boolean deduplicate) {
        this.deduplicate = deduplicate;
    }

    public @Nullable String getDeduplicationKey() {
        return deduplicationKey;
    }

    /**
     * Turns deduplication on, by a business key: the name of an attribute, or a Simple expression. A message without
     * the key goes by its id.
     */
    public void setDeduplicationKey(@Nullable String deduplicationKey) {
        this.deduplicationKey = deduplicationKey;
    }

    public Duration getDeduplicationRetention() {
        return deduplicationRetention;
    }

    /** How long a processed key is remembered. */
    public void setDeduplicationRetention(Duration deduplicationRetention) {
        this.deduplicationRetention = deduplicationRetention;
    }

    public @Nullable Duration getDelay() {
        return delay;
    }

    /**
     * How long each message waits in its topic before it is delivered, up to a year. The header CamelPubsubDeliverAt
     * takes its place.
     */
    public void setDelay(@Nullable Duration delay) {
        this.delay = delay;
    }

    public boolean isJoinTransaction() {
        return joinTransaction;
    }

    /**
     * Whether a publish in a Spring or JTA transaction, or under a transacted consumer, is held until the commit. With
     * false, it goes out at once.
     */
    public void setJoinTransaction(boolean joinTransaction) {
        this.joinTransaction = joinTransaction;
    }

    public @Nullable DataSource getOutbox() {
        return outbox;
    }

    /**
     * The PostgreSQL data source of the current transaction. Each message becomes a row of its table serai_outbox in
     * that transaction, and is published once that has committed.
     */
    public void setOutbox(@Nullable DataSource outbox) {
        this.outbox = outbox;
    }

    public @Nullable String getAllowedHeaders() {
        return allowedHeaders;
    }

    /**
     * Names, separated by commas, that pass between headers and attributes although the built-in filter stops them,
     * such as CamelFileName, Authorization or User-Agent.
     */
    public void setAllowedHeaders(@Nullable String allowedHeaders) {
        this.allowedHeaders = allowedHeaders;
    }

    public boolean isIncludeAllGoogleProperties() {
        return includeAllGoogleProperties;
    }

    /** Whether names that begin with goog or x-goog pass between headers and attributes. */
    public void setIncludeAllGoogleProperties(boolean includeAllGoogleProperties) {
        this.includeAllGoogleProperties = includeAllGoogleProperties;
    }

    public @Nullable HeaderFilterStrategy getHeaderFilterStrategy() {
        return headerFilterStrategy;
    }

    /** A further filter for the headers and attributes that pass the built-in one. */
    public void setHeaderFilterStrategy(@Nullable HeaderFilterStrategy headerFilterStrategy) {
        this.headerFilterStrategy = headerFilterStrategy;
    }
}

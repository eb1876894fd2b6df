package dev.serai.camel.message;

/** The names of the component's headers. Users find them, with their meanings, in {@code PubsubConstants}. */
public final class HeaderNames {

    public static final String MESSAGE_ID = "CamelPubsubMessageId";
    public static final String MESSAGE_IDS = "CamelPubsubMessageIds";
    public static final String PUBLISH_TIME = "CamelPubsubPublishTime";
    public static final String DELIVERY_ATTEMPT = "CamelPubsubDeliveryAttempt";
    public static final String ORDERING_KEY = "CamelPubsubOrderingKey";
    public static final String ATTRIBUTES = "CamelPubsubAttributes";
    public static final String DELIVER_AT = "CamelPubsubDeliverAt";
    public static final String DEDUPLICATION_ID = "CamelPubsubDeduplicationId";
    public static final String SUBSCRIPTION = "CamelPubsubSubscription";
    public static final String RETRY_AFTER = "CamelPubsubRetryAfter";
    public static final String ACKNOWLEDGE = "CamelPubsubAcknowledge";

    private HeaderNames() {}
}

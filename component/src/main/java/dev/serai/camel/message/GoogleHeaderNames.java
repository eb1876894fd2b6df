package dev.serai.camel.message;

/**
 * The header names of camel-google-pubsub. They work beside {@link HeaderNames}, so a route needs only a new scheme.
 */
final class GoogleHeaderNames {

    static final String MESSAGE_ID = "CamelGooglePubsubMessageId";
    static final String PUBLISH_TIME = "CamelGooglePubsubPublishTime";
    static final String DELIVERY_ATTEMPT = "CamelGooglePubsubDeliveryAttempt";
    static final String ORDERING_KEY = "CamelGooglePubsubOrderingKey";
    static final String ATTRIBUTES = "CamelGooglePubsubAttributes";
    static final String ACKNOWLEDGE = "CamelGooglePubsubAcknowledge";

    private GoogleHeaderNames() {}
}

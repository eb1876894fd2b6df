package dev.serai.broker;

/** The attributes that a message gains when it is dead-lettered. The names are Pub/Sub's, except where noted. */
public final class DeadLetterAttributes {

    /** What all of these names start with. */
    public static final String PREFIX = "CloudPubSubDeadLetterSource";

    /** The number of attempts made, in decimal. */
    public static final String DELIVERY_COUNT = PREFIX + "DeliveryCount";

    /** The short id of the subscription that gave up. */
    public static final String SUBSCRIPTION = PREFIX + "Subscription";

    /** That subscription's project id. */
    public static final String SUBSCRIPTION_PROJECT = PREFIX + "SubscriptionProject";

    /** When the original was published, shaped like {@code 2026-03-04T05:06:07.890+00:00}. */
    public static final String TOPIC_PUBLISH_TIME = PREFIX + "TopicPublishTime";

    /** Why the last attempt failed, with secrets masked, cut to 1,024 bytes. */
    public static final String ERROR_MESSAGE = PREFIX + "DeliveryErrorMessage";

    /** Serai's own: the id under which the original was published. It stays the same through redrives. */
    public static final String MESSAGE_ID = PREFIX + "MessageId";

    /**
     * Serai's own. When a dead letter is dead-lettered again, the attributes of its first failure are kept with this
     * in the place of {@link #PREFIX}.
     */
    public static final String FIRST_PREFIX = PREFIX + "First";

    private DeadLetterAttributes() {}
}

package dev.serai.camel.message;

/** The names of the attributes in which a Kafka bridge keeps the parts of a record. Stored messages carry them. */
public final class KafkaAttributes {

    /** What all of these names begin with. */
    public static final String PREFIX = "kafka.";

    public static final String TOPIC = PREFIX + "topic";
    public static final String PARTITION = PREFIX + "partition";
    public static final String OFFSET = PREFIX + "offset";
    public static final String TIMESTAMP = PREFIX + "timestamp";

    /** Present if the record's value is null. */
    public static final String TOMBSTONE = PREFIX + "tombstone";

    /** The record's key, if it is short text. */
    public static final String KEY = PREFIX + "key";

    /** Any other key, in Base64. It is one of the {@link LongAttributes}. */
    public static final String KEY_BASE64 = PREFIX + "keyBase64";

    /** The list of the record's headers, in their order. It is one of the {@link LongAttributes}. */
    public static final String HEADERS = PREFIX + "headers";

    private KafkaAttributes() {}

    /** The attribute that holds the value of the header at this index of {@link #HEADERS}. */
    public static String headerValue(int index) {
        return PREFIX + "header." + index;
    }
}

package dev.serai.camel;

import java.util.Map;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.spi.annotations.SendDynamic;
import org.apache.camel.support.component.SendDynamicAwareSupport;
import org.apache.camel.util.URISupport;
import org.jspecify.annotations.Nullable;

/**
 * Lets {@code toD} reach any number of topics through one endpoint. The topic travels in an exchange property, which no
 * message can set, and which only that endpoint reads.
 */
@SendDynamic(PubsubEndpoint.SCHEME)
public class PubsubSendDynamicAware extends SendDynamicAwareSupport {

    static final String ANY_TOPIC = "*";

    private static final String TOPIC_PROPERTY = "CamelPubsubDynamicTopic";

    /** Called by Camel. */
    public PubsubSendDynamicAware() {}

    static String takeTopic(Exchange exchange) {
        if (exchange.removeProperty(TOPIC_PROPERTY) instanceof String topic) {
            return topic;
        }
        throw new IllegalArgumentException("pubsub:" + ANY_TOPIC + " names no topic: give one, or use toD().");
    }

    @Override
    public boolean isLenientProperties() {
        return false;
    }

    @Override
    public DynamicAwareEntry prepare(Exchange exchange, String uri, String originalUri) {
        return new DynamicAwareEntry(uri, originalUri, Map.of(), Map.of());
    }

    @Override
    public String resolveStaticUri(Exchange exchange, DynamicAwareEntry entry) {
        String uri = entry.getUri();
        EndpointPath path = path(entry);
        String project = path.project() == null ? "" : path.project() + ":";
        int query = uri.indexOf('?');
        return uri.substring(0, uri.indexOf(':') + 1) + project + ANY_TOPIC + (query < 0 ? "" : uri.substring(query));
    }

    @Override
    public Processor createPreProcessor(Exchange exchange, DynamicAwareEntry entry) {
        return target -> target.setProperty(TOPIC_PROPERTY, path(entry).name());
    }

    @Override
    public @Nullable Processor createPostProcessor(Exchange exchange, DynamicAwareEntry entry) {
        return null;
    }

    private static EndpointPath path(DynamicAwareEntry entry) {
        String uri = URISupport.stripQuery(entry.getUri());
        String text = uri.substring(uri.indexOf(':') + 1);
        return EndpointPath.parse(text.startsWith("//") ? text.substring(2) : text);
    }
}

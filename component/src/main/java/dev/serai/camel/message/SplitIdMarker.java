package dev.serai.camel.message;

import org.apache.camel.AsyncCallback;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.support.processor.DelegateAsyncProcessor;

/**
 * Wraps a {@code split}, and notes the deduplication id that the exchange has as it enters. Each part inherits that
 * header, and a producer could not otherwise tell it from an id of the part's own.
 */
public final class SplitIdMarker extends DelegateAsyncProcessor {

    private static final String PROPERTY = "CamelPubsubSplitDeduplicationId";

    public SplitIdMarker(Processor split) {
        super(split);
    }

    static boolean isInherited(Object id, Exchange exchange) {
        return id.equals(exchange.getProperty(PROPERTY));
    }

    @Override
    public boolean process(Exchange exchange, AsyncCallback callback) {
        Object id = exchange.getMessage().getHeader(HeaderNames.DEDUPLICATION_ID);
        if (id == null) {
            return super.process(exchange, callback);
        }
        Object outer = exchange.getProperty(PROPERTY);
        exchange.setProperty(PROPERTY, id);
        return super.process(exchange, synchronous -> {
            exchange.setProperty(PROPERTY, outer);
            callback.done(synchronous);
        });
    }
}

package dev.serai.camel;

import com.google.common.base.Splitter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The path of a URI: {@code [project:]name}.
 *
 * @param name an id, or a full name such as {@code projects/shop/topics/orders}
 */
record EndpointPath(@Nullable String project, String name) {

    static EndpointPath parse(String path) {
        // As in camel-google-pubsub, a third segment is ignored. It only makes two endpoints differ.
        List<String> segments = Splitter.on(':').splitToList(path);
        return segments.size() == 1 || path.contains("/")
                ? new EndpointPath(null, path)
                : new EndpointPath(segments.get(0), segments.get(1));
    }
}

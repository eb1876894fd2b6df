package dev.serai.routes.bridge;

import dev.serai.broker.internal.text.Secrets;
import dev.serai.broker.internal.text.Utf8Paths;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.camel.CamelContext;

/**
 * A setting that comes from a parameter of a route template. As anywhere in Camel, its text may hold property
 * placeholders.
 */
final class ParameterSetting extends Setting {

    private final CamelContext camel;
    private final String place;
    private final Object value;

    ParameterSetting(CamelContext camel, String place, String key, Object value) {
        super(key);
        this.camel = camel;
        this.place = place;
        this.value = value;
    }

    @Override
    public String text() {
        if (value instanceof Collection || value instanceof Map) {
            throw error("'" + key() + "' must be a single value.");
        }
        try {
            return camel.resolvePropertyPlaceholders(value.toString());
        } catch (IllegalArgumentException e) {
            // Camel's own message quotes the value, which may be a password.
            throw error("'" + key() + "' has a {{placeholder}} that does not resolve.");
        }
    }

    @Override
    public String sensitiveText() {
        String text = text();
        if (!text.equals(value.toString())) {
            Secrets.register(text);
        }
        return text;
    }

    @Override
    public List<Setting> items() {
        // Camel's YAML has no lists among parameters, so it writes topic.1 and topic.2.
        Object items = value instanceof Map<?, ?> numbered ? numbered.values() : value;
        return items instanceof Collection<?> list
                ? list.stream().map(item -> part(key(), item)).toList()
                : List.of(this);
    }

    @Override
    public Map<String, Setting> entries() {
        if (!(value instanceof Map<?, ?> map)) {
            throw error("'" + key() + "' holds several settings: give each as a parameter " + key() + ".NAME.");
        }
        Map<String, Setting> entries = new LinkedHashMap<>();
        map.forEach((key, item) -> entries.put(key.toString(), part(key.toString(), item)));
        return entries;
    }

    @Override
    public Path path() {
        try {
            return Utf8Paths.of(text());
        } catch (InvalidPathException e) {
            throw error("'" + key() + "' is not a path: " + e.getReason() + ".");
        }
    }

    @Override
    public RuntimeException error(String message) {
        return new IllegalArgumentException(place + ": " + Secrets.mask(message));
    }

    private Setting part(String key, Object item) {
        return new ParameterSetting(camel, place, key, item);
    }
}

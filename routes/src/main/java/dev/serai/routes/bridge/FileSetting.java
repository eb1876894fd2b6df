package dev.serai.routes.bridge;

import dev.serai.broker.internal.yaml.YamlNode;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A setting that comes from a serai.yaml. Its text never passes through Camel's URIs or property placeholders. */
final class FileSetting extends Setting {

    private final YamlNode node;

    FileSetting(String key, YamlNode node) {
        super(key);
        this.node = node;
    }

    @Override
    public String text() {
        return node.publicText();
    }

    @Override
    public String sensitiveText() {
        return node.text();
    }

    @Override
    public List<Setting> items() {
        return node.items().stream()
                .<Setting>map(item -> new FileSetting(key(), item))
                .toList();
    }

    @Override
    public Map<String, Setting> entries() {
        Map<String, Setting> entries = new LinkedHashMap<>();
        node.entries().forEach((key, value) -> entries.put(key, new FileSetting(key, value)));
        return entries;
    }

    @Override
    public Path path() {
        return node.path();
    }

    @Override
    public RuntimeException error(String message) {
        return node.error(message);
    }
}

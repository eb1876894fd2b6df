package dev.serai.broker.internal.schema;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.google.common.base.Splitter;
import java.util.HashSet;
import java.util.Set;
import org.apache.avro.NameValidator;
import org.apache.avro.ParseContext;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Has Avro 1.12 read whatever 1.11 reads, which is the version that Pub/Sub follows. They differ in names: 1.11 takes
 * {@code {"type": "Name"}} for a reference, takes any text for a namespace, and looks in more places for a name. So this
 * turns each reference into the full name that 1.11 finds for it.
 */
final class AvroSource {

    private static final JsonMapper JSON = JsonMapper.builder()
            .enable(JsonReadFeature.ALLOW_JAVA_COMMENTS)
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .build();

    private static final Set<String> PRIMITIVES =
            Set.of("null", "boolean", "int", "long", "float", "double", "bytes", "string");

    /** No other member says anything about a payload, and 1.12 fails on some of their values. */
    private static final Set<String> MEMBERS = Set.of(
            "type", "name", "namespace", "aliases", "fields", "default", "order", "symbols", "items", "values", "size");

    private final Set<String> defined = new HashSet<>();
    private final Set<String> namespaceParts = new HashSet<>();

    private AvroSource() {}

    static Schema parse(String text) throws SchemaViolation {
        try {
            return new AvroSource().parse(JSON.readTree(text.trim()));
        } catch (JsonProcessingException | RuntimeException e) {
            // Avro refuses with several kinds of exception, not all of them its own.
            throw new SchemaViolation(e);
        }
    }

    private Schema parse(JsonNode root) {
        String qualified = qualify(root, "").toString();
        NameValidator names = new NameValidator() {
            @Override
            public Result validate(String name) {
                return namespaceParts.contains(name) ? OK : UTF_VALIDATOR.validate(name);
            }
        };
        ParseContext fullNames = new ParseContext(names) {
            @Override
            public Schema find(String fullName, @Nullable String namespace) {
                return super.find(fullName, null);
            }
        };
        return new Schema.Parser(fullNames).parse(qualified);
    }

    /** What is malformed is left as it is, for Avro to refuse. */
    private JsonNode qualify(JsonNode schema, String namespace) {
        if (schema.isTextual()) {
            return reference(schema.textValue(), namespace);
        }
        if (schema instanceof ArrayNode union) {
            for (int branch = 0; branch < union.size(); branch++) {
                union.set(branch, qualify(union.get(branch), namespace));
            }
        } else if (schema instanceof ObjectNode object && object.path("type").isTextual()) {
            object.retain(MEMBERS);
            String type = schema.path("type").textValue();
            switch (type) {
                case "array" -> qualifyMember(schema, "items", namespace);
                case "map" -> qualifyMember(schema, "values", namespace);
                case "enum", "fixed", "record", "error" -> define(schema, namespace);
                default -> {
                    return reference(type, namespace);
                }
            }
        }
        return schema;
    }

    private void define(JsonNode type, String enclosing) {
        String name = fullName(
                type.path("name").asText(),
                type.path("namespace").isTextual() ? type.path("namespace").textValue() : enclosing);
        String namespace = name.substring(0, Math.max(0, name.lastIndexOf('.')));
        defined.add(name);
        if (!namespace.isEmpty()) {
            Splitter.on('.').split(namespace).forEach(namespaceParts::add);
        }
        type.path("fields").forEach(field -> qualifyMember(field, "type", namespace));
    }

    private void qualifyMember(JsonNode holder, String member, String namespace) {
        if (holder instanceof ObjectNode object && object.has(member)) {
            object.retain(MEMBERS);
            object.set(member, qualify(object.get(member), namespace));
        }
    }

    /** A name that its own namespace lacks may be that of a type with no namespace. */
    private JsonNode reference(String name, String namespace) {
        String full = fullName(name, namespace);
        boolean asWritten = PRIMITIVES.contains(name) || (!defined.contains(full) && defined.contains(name));
        return TextNode.valueOf(asWritten ? name : full);
    }

    private static String fullName(String name, String namespace) {
        return switch (name.lastIndexOf('.')) {
            case -1 -> namespace.isEmpty() ? name : namespace + "." + name;
            case 0 -> name.substring(1);
            default -> name;
        };
    }
}

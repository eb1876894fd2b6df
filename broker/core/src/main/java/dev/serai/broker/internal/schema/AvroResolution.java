package dev.serai.broker.internal.schema;

import com.google.common.collect.Sets;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.SchemaCompatibility;

/**
 * Avro's rules for whether one schema can read all that another writes. {@link SchemaCompatibility} lists each fault
 * once for every path to it, so a few kilobytes of reused types can fill the heap. This stops at the first.
 */
final class AvroResolution {

    /** What else may read each type. */
    private static final Map<Schema.Type, Set<Schema.Type>> PROMOTIONS = Map.of(
            Schema.Type.INT, Set.of(Schema.Type.LONG, Schema.Type.FLOAT, Schema.Type.DOUBLE),
            Schema.Type.LONG, Set.of(Schema.Type.FLOAT, Schema.Type.DOUBLE),
            Schema.Type.FLOAT, Set.of(Schema.Type.DOUBLE),
            Schema.Type.STRING, Set.of(Schema.Type.BYTES),
            Schema.Type.BYTES, Set.of(Schema.Type.STRING));

    private final String refusal;
    private final IdentityHashMap<Schema, Set<Schema>> compared = new IdentityHashMap<>();

    private AvroResolution(String refusal) {
        this.refusal = refusal;
    }

    static void check(Schema reader, Schema writer, String refusal) throws SchemaViolation {
        new AvroResolution(refusal).resolve(reader, writer, "the top");
    }

    private void resolve(Schema offered, Schema writer, String location) throws SchemaViolation {
        if (!compared.computeIfAbsent(offered, unused -> Sets.newIdentityHashSet())
                .add(writer)) {
            return;
        }
        if (writer.isUnion()) {
            for (Schema branch : writer.getTypes()) {
                resolve(offered, branch, location);
            }
            return;
        }
        Schema reader = offered.isUnion() ? branchFor(offered, writer) : offered;
        if (!matches(reader, writer)) {
            throw violation("the " + writer.getName() + " at " + location + " has no counterpart");
        }
        switch (reader.getType()) {
            case ARRAY -> resolve(reader.getElementType(), writer.getElementType(), location);
            case MAP -> resolve(reader.getValueType(), writer.getValueType(), location);
            case RECORD -> resolveFields(reader, writer);
            case ENUM -> {
                if (reader.getEnumDefault() == null
                        && !writer.getEnumSymbols().stream().allMatch(reader::hasEnumSymbol)) {
                    throw violation("the enum " + reader.getName() + " lacks a symbol, and has no default");
                }
            }
            default -> {}
        }
    }

    private void resolveFields(Schema reader, Schema writer) throws SchemaViolation {
        for (Schema.Field field : reader.getFields()) {
            String location = reader.getName() + "." + field.name();
            Schema.Field written = Stream.concat(Stream.of(field.name()), field.aliases().stream())
                    .map(writer::getField)
                    .filter(Objects::nonNull)
                    .findFirst()
                    .orElse(null);
            if (written != null) {
                resolve(field.schema(), written.schema(), location);
            } else if (!field.hasDefaultValue()) {
                throw violation("the field " + location + " is not in both, and has no default");
            }
        }
    }

    /** With no such branch, the union itself, which matches nothing. */
    private static Schema branchFor(Schema union, Schema writer) {
        Integer exact = union.getIndexNamed(writer.getFullName());
        return exact != null
                ? union.getTypes().get(exact)
                : union.getTypes().stream()
                        .filter(branch -> matches(branch, writer))
                        .findFirst()
                        .orElse(union);
    }

    private static boolean matches(Schema reader, Schema writer) {
        if (reader.getType() != writer.getType()) {
            return PROMOTIONS.getOrDefault(writer.getType(), Set.of()).contains(reader.getType());
        }
        return switch (reader.getType()) {
            case RECORD, ENUM -> SchemaCompatibility.schemaNameEquals(reader, writer);
            case FIXED ->
                SchemaCompatibility.schemaNameEquals(reader, writer) && reader.getFixedSize() == writer.getFixedSize();
            default -> true;
        };
    }

    private SchemaViolation violation(String problem) {
        return new SchemaViolation(refusal + ", because " + problem);
    }
}

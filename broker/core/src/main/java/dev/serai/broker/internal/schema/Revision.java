package dev.serai.broker.internal.schema;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.ByteString;
import com.google.protobuf.Timestamp;
import com.google.pubsub.v1.Encoding;
import com.google.pubsub.v1.Schema;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.rules.ResourceRules;
import org.jspecify.annotations.Nullable;

/** One revision of a schema. Its definition is parsed by the first thread that needs it. */
public final class Revision {

    private static final int MAX_DEFINITION_BYTES = 300 << 10;

    private final Schema schema;

    /** Two threads may both parse it, to equal results. */
    private volatile @Nullable Definition definition;

    /** Wraps a stored revision, without parsing it. */
    public Revision(Schema schema) {
        this.schema = schema;
    }

    /**
     * Parses the definition now.
     *
     * @throws BrokerException if it is not valid, or the library for its type is missing
     */
    @CanIgnoreReturnValue
    public static Revision parse(Schema schema) {
        Revision revision = new Revision(schema);
        revision.definition = revision.read(false);
        return revision;
    }

    /** The name, type and definition, and for a stored revision its id and time. */
    public Schema schema() {
        return schema;
    }

    /** The same definition as a new revision. */
    public Revision as(String id, Timestamp created) {
        Revision copy = new Revision(schema.toBuilder()
                .setRevisionId(id)
                .setRevisionCreateTime(created)
                .build());
        copy.definition = definition;
        return copy;
    }

    /**
     * Checks that this may be the next revision after another.
     *
     * @throws BrokerException if it may not
     */
    public void checkFollows(Revision earlier) {
        try {
            if (schema.getType() != earlier.schema.getType()) {
                throw new SchemaViolation("its type is " + schema.getType() + ", not " + earlier.schema.getType());
            }
            definition().checkFollows(earlier.definition());
        } catch (SchemaViolation e) {
            throw invalid("The definition is not compatible with the revision " + earlier.schema.getRevisionId()
                    + " of " + schema.getName() + ": " + e.reason() + ".");
        } catch (StackOverflowError e) {
            throw nestedTooDeeply();
        }
    }

    /**
     * Checks a payload.
     *
     * @throws BrokerException if it does not fit
     */
    public void validate(ByteString payload, Encoding encoding) {
        ResourceRules.checkEncoding("encoding", encoding);
        try {
            check(payload, encoding);
        } catch (SchemaViolation e) {
            throw invalid("The message does not fit the schema as " + encoding + ": " + e.reason() + ".");
        }
    }

    void check(ByteString payload, Encoding encoding) throws SchemaViolation {
        if (encoding == Encoding.JSON) {
            definition().checkJson(payload);
        } else {
            definition().checkBinary(payload);
        }
    }

    private Definition definition() {
        Definition parsed = definition;
        if (parsed == null) {
            parsed = read(true);
            definition = parsed;
        }
        return parsed;
    }

    private Definition read(boolean stored) {
        int bytes = schema.getDefinitionBytes().size();
        if (bytes > MAX_DEFINITION_BYTES) {
            throw invalid("The definition has " + bytes + " bytes, and the limit is " + MAX_DEFINITION_BYTES + ".");
        }
        // A client may send a file just as an editor saved it.
        String text = schema.getDefinition().replaceFirst("^\uFEFF", "");
        if (text.isBlank()) {
            throw invalid("The schema has no definition: give it one.");
        }
        try {
            return switch (schema.getType()) {
                case AVRO -> {
                    require("org.apache.avro.ParseContext", "org.apache.avro:avro, 1.12 or later");
                    yield AvroDefinition.parse(text);
                }
                case PROTOCOL_BUFFER -> {
                    // KotlinPoet brings a kotlin-reflect that is too new for Wire's own kotlin-stdlib.
                    require(
                            "com.squareup.wire.schema.Linker",
                            "com.squareup.wire:wire-schema-jvm, with com.squareup:kotlinpoet-jvm excluded");
                    yield new ProtoDefinition(stored ? ProtoSource.parseStored(text) : ProtoSource.parse(text));
                }
                default -> throw invalid("The schema has no type: use AVRO or PROTOCOL_BUFFER.");
            };
        } catch (SchemaViolation e) {
            throw invalid("The " + schema.getType() + " definition is not valid: " + e.reason() + ".");
        } catch (StackOverflowError e) {
            throw nestedTooDeeply();
        }
    }

    private void require(String className, String artifact) {
        try {
            Class.forName(className, false, Revision.class.getClassLoader());
        } catch (ClassNotFoundException e) {
            throw new BrokerException(
                    Code.FAILED_PRECONDITION,
                    schema.getType() + " schemas need " + artifact + ": add it to the application's dependencies.");
        }
    }

    /** The libraries follow types by recursion, with no limit of their own. */
    private static BrokerException nestedTooDeeply() {
        return invalid("The definition's types are nested too deeply: flatten them.");
    }

    private static BrokerException invalid(String message) {
        return new BrokerException(Code.INVALID_ARGUMENT, message);
    }
}

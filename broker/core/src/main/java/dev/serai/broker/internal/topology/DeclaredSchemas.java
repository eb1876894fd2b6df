package dev.serai.broker.internal.topology;

import static dev.serai.broker.BrokerException.await;
import static java.util.stream.Collectors.joining;

import com.google.pubsub.v1.Schema;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Schemas;
import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.schema.Revision;
import dev.serai.broker.internal.yaml.YamlNode;
import java.util.List;

/** The {@code schemas} of a serai.yaml. */
final class DeclaredSchemas {

    private DeclaredSchemas() {}

    static Schema read(String project, String id, YamlNode node) {
        Schema.Builder schema = Schema.newBuilder().setName(node.check(() -> Names.schema(project, id)));
        FieldReader fields = new FieldReader(schema);
        node.entries(List.of("type", "definition")).forEach(fields::read);
        // A checkout with other line ends is no new revision.
        schema.setDefinition(schema.getDefinition().strip().lines().collect(joining("\n")));
        return node.check(() -> Revision.parse(schema.build()).schema());
    }

    /** A definition that any revision has is left alone, so that a restart does not undo a commit by a client. */
    static void apply(Schema wanted, Schemas schemas) {
        List<Schema> revisions;
        try {
            revisions = await(schemas.listRevisions(wanted.getName()));
        } catch (BrokerException e) {
            if (e.code() != Code.NOT_FOUND) {
                throw e;
            }
            TopologyUpdate.created(schemas.create(wanted));
            return;
        }
        if (revisions.stream().map(Schema::getDefinition).noneMatch(wanted.getDefinition()::equals)) {
            await(schemas.commit(wanted));
        }
    }
}

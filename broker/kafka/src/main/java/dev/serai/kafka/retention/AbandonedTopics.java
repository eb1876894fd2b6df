package dev.serai.kafka.retention;

import dev.serai.kafka.catalog.KafkaCatalog;
import dev.serai.kafka.catalog.TopologyTopic;
import dev.serai.kafka.client.KafkaCluster;
import dev.serai.kafka.client.KafkaFailures;
import dev.serai.kafka.record.TopicEntry;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Removes the Kafka topics whose creator lost a race, or died, before it had committed them to the
 * {@link KafkaCatalog}.
 *
 * <p>Such a name ends in an id. Once the catalog has passed that id, whoever drafted it has been fenced and can never
 * commit it, so safety does not depend on any clock. For the clean-up's thread.
 */
final class AbandonedTopics {

    private static final Logger LOG = LoggerFactory.getLogger(AbandonedTopics.class);

    /** No draft gets further ahead of its catalog, so a name with a higher number was not made by Serai. */
    private static final long MAX_DRAFTED_IDS = 1_000_000;

    private final KafkaCluster cluster;
    private final TopologyTopic topology;
    private final Pattern logName;
    private Set<String> seenBefore = Set.of();

    AbandonedTopics(KafkaCluster cluster, TopologyTopic topology) {
        this.cluster = cluster;
        this.topology = topology;
        logName = Pattern.compile(Pattern.quote(cluster.name("")) + ".+\\..+\\.([1-9]\\d{0,17})");
    }

    /**
     * Deletes the topics whose ids the catalog has passed. A topic that is still uncommitted at a second call has its
     * id skipped, which makes its creator start again under another. It blocks.
     */
    void remove() {
        Set<String> names = cluster.topics();
        KafkaCatalog catalog = topology.current();
        Set<String> known = catalog.storedTopics().stream().map(TopicEntry::log).collect(Collectors.toSet());
        Set<String> seen = new HashSet<>();
        for (String name : names) {
            Matcher log = logName.matcher(name);
            if (known.contains(name) || !log.matches()) {
                continue;
            }
            long id = Long.parseLong(log.group(1));
            if (id - catalog.nextId() > MAX_DRAFTED_IDS || !cluster.isUnwritten(name)) {
                continue;
            }
            if (id < catalog.nextId()) {
                // Kafka still lists a deleted topic for a moment, but only deletes it once.
                cluster.delete(List.of(name))
                        .forEach(removed -> LOG.info(
                                "The Kafka topic {} was removed, since its creation was never completed.", removed));
            } else if (seenBefore.contains(name)) {
                KafkaFailures.await(topology.edit(draft -> draft.skipIdsThrough(id)));
            } else {
                seen.add(name);
            }
        }
        seenBefore = seen;
    }
}

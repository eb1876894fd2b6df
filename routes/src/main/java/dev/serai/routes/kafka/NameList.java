package dev.serai.routes.kafka;

import java.util.List;
import java.util.stream.Stream;

/** Lists the first few of some topics or partitions for a message, since a bridge may have thousands. */
final class NameList {

    private static final int MAX_SHOWN = 10;

    private NameList() {}

    static String some(Stream<String> names) {
        List<String> all = names.distinct().sorted().toList();
        return all.size() <= MAX_SHOWN
                ? String.join(", ", all)
                : String.join(", ", all.subList(0, MAX_SHOWN)) + " and " + (all.size() - MAX_SHOWN) + " more";
    }
}

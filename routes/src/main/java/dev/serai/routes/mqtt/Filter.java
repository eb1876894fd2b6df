package dev.serai.routes.mqtt;

import com.google.common.base.Splitter;
import com.hivemq.client.mqtt.datatypes.MqttTopicFilter;
import java.util.ArrayList;
import java.util.List;

/**
 * A topic filter.
 *
 * @param levels what topics are compared with, which leaves out the prefix of a shared subscription
 */
record Filter(String text, boolean shared, List<String> levels) {

    private static final String ONE_LEVEL = "+";
    private static final String ALL_LEVELS = "#";

    static Filter of(String text) {
        boolean shared = MqttTopicFilter.of(text).isShared();
        List<String> levels = levelsOf(text);
        return new Filter(text, shared, shared ? levels.subList(2, levels.size()) : levels);
    }

    boolean matches(String topic) {
        return overlaps(levelsOf(topic));
    }

    /** Whether some topic matches both. */
    boolean overlaps(Filter other) {
        return overlaps(other.levels);
    }

    /** Whether this brings every message that the other does. A shared subscription brings only some. */
    boolean covers(Filter other) {
        return !shared && overlaps(other) && widenedTo(other).levels.equals(levels);
    }

    /** The narrowest filter that covers this one and another that overlaps it. */
    Filter widenedTo(Filter other) {
        List<String> wider = new ArrayList<>();
        for (int i = 0; i < Math.max(levels.size(), other.levels.size()); i++) {
            if (hasAllLevelsAt(levels, i) || hasAllLevelsAt(other.levels, i)) {
                wider.add(ALL_LEVELS);
                break;
            }
            wider.add(levels.get(i).equals(other.levels.get(i)) ? levels.get(i) : ONE_LEVEL);
        }
        return new Filter(String.join("/", wider), false, List.copyOf(wider));
    }

    private boolean overlaps(List<String> other) {
        // No wildcard matches a first level that starts with a dollar sign.
        if (levels.get(0).startsWith("$") != other.get(0).startsWith("$")) {
            return false;
        }
        for (int i = 0; !hasAllLevelsAt(levels, i) && !hasAllLevelsAt(other, i); i++) {
            if (i == levels.size() || i == other.size()) {
                return levels.size() == other.size();
            }
            String level = levels.get(i);
            if (!level.equals(other.get(i))
                    && !level.equals(ONE_LEVEL)
                    && !other.get(i).equals(ONE_LEVEL)) {
                return false;
            }
        }
        return true;
    }

    private static boolean hasAllLevelsAt(List<String> levels, int index) {
        return index < levels.size() && levels.get(index).equals(ALL_LEVELS);
    }

    private static List<String> levelsOf(String text) {
        return Splitter.on('/').splitToList(text);
    }
}

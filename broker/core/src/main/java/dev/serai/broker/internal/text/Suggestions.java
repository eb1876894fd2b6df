package dev.serai.broker.internal.text;

import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import org.apache.commons.text.similarity.DamerauLevenshteinDistance;

/** Finds what a mistyped name was meant to be. */
public final class Suggestions {

    private static final int MAX_SUGGESTIONS = 3;
    private static final int MAX_EDITS = 3;
    private static final int MIN_PART_LENGTH = 4;
    private static final int FAR = Integer.MAX_VALUE;

    private record Candidate(String name, int distance) {}

    private Suggestions() {}

    /**
     * A sentence to append to a message, such as {@code " Did you mean 'orders'?"}, with up to three names, the nearest
     * first. It is empty if no name is near.
     */
    public static String didYouMean(String given, Collection<String> known) {
        String wanted = given.toLowerCase(Locale.ROOT);
        List<String> near = known.stream()
                .distinct()
                .filter(name -> !name.equals(given))
                .map(name -> new Candidate(name, distance(wanted, name.toLowerCase(Locale.ROOT))))
                .filter(candidate -> candidate.distance() != FAR)
                .sorted(Comparator.comparingInt(Candidate::distance).thenComparing(Candidate::name))
                .limit(MAX_SUGGESTIONS)
                .map(candidate -> "'" + candidate.name() + "'")
                .toList();
        if (near.isEmpty()) {
            return "";
        }
        int last = near.size() - 1;
        String others = last == 0 ? "" : String.join(", ", near.subList(0, last)) + " or ";
        return " Did you mean " + others + near.get(last) + "?";
    }

    private static int distance(String given, String name) {
        int allowed = Math.min(MAX_EDITS, Math.max(1, given.length() / 3));
        int edits = new DamerauLevenshteinDistance(allowed).apply(given, name);
        if (edits >= 0) {
            return edits;
        }
        // A name with a part left off or added, such as ackDeadline for ackDeadlineSeconds, ranks after the typos.
        boolean partOfTheOther = Math.min(given.length(), name.length()) >= MIN_PART_LENGTH
                && (name.contains(given) || given.contains(name));
        return partOfTheOther ? MAX_EDITS + Math.abs(given.length() - name.length()) : FAR;
    }
}

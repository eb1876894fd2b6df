package dev.serai.benchmarks.overload.load;

/** How large the loads of a run are. */
public enum Scale {
    /** Small enough for every build. */
    SHORT("short"),
    ONE("1"),
    TEN("10");

    private final String label;

    Scale(String label) {
        this.label = label;
    }

    @Override
    public String toString() {
        return label;
    }
}

package dev.serai.benchmarks.torture.workload;

import java.io.IOException;

/**
 * Tells a broker's process which {@link Workload} to run.
 *
 * @param guarded false to leave out the features under test, so that the checker must find violations
 * @param database the JDBC URL of an {@link OutboxDatabase}, or empty
 */
public record Scenario(Kind kind, boolean guarded, String database) {

    /** The load is published straight to its topic. */
    public static final Scenario DIRECT = new Scenario(Kind.DIRECT, true, "");

    /** The workloads. */
    public enum Kind {
        DIRECT,
        PIPELINE,
        OUTBOX,
        OUTAGE,
        DELAYS
    }

    /** Starts the workload, which runs until the process ends. */
    public Workload start(WorkloadContext context) throws IOException {
        return switch (kind) {
            case DIRECT ->
                batch -> {
                    var unused = context.publisher().publish(batch);
                };
            case PIPELINE -> new PipelineWorkload(context, guarded);
            case OUTBOX -> new OutboxWorkload(context, guarded, database);
            case OUTAGE -> new OutageWorkload(context, guarded);
            case DELAYS -> new DelaysWorkload(context, guarded);
        };
    }
}

package dev.serai.benchmarks.overload.load;

import dev.serai.benchmarks.PerformanceTarget;
import dev.serai.benchmarks.overload.app.AppProcess;
import java.util.List;

/** One way to overload the app. A run calls its methods once each, in the order in which they stand here. */
public interface Load {
    /** Creates what the load needs, such as a backlog. */
    void prepare() throws Exception;

    /** Applies the load. The quiet topic's p99 is measured during this step. */
    void run() throws Exception;

    /** Measures the load's own figures. It is left out when other loads run at the same time. */
    default List<PerformanceTarget> measure(AppProcess app) throws Exception {
        return List.of();
    }

    /** Starts the consumers that are still missing. The run then waits until every confirmed message is delivered. */
    default void drain() {}
}

package dev.serai.benchmarks.overload;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every load at once, at a small size that is still more than the heap holds. */
@Tag("interop")
@Timeout(600)
class ShortOverloadIT {
    @ParameterizedTest
    @Execution(ExecutionMode.CONCURRENT)
    @ValueSource(strings = {"kafka", "file"})
    void passes(String backend) {
        assertThat(Overload.execute("--seed=1", "--scale=short", "--together", "--backend=" + backend))
                .as("The exit status; target/failsafe-reports has the output")
                .isZero();
    }
}

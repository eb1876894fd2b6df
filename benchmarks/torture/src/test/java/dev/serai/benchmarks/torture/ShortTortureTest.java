package dev.serai.benchmarks.torture;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The cases that need no mount, in few rounds. The longest comes first. */
@Tag("interop")
@Timeout(300)
class ShortTortureTest {

    @ParameterizedTest
    @Execution(ExecutionMode.CONCURRENT)
    @ValueSource(
            strings = {
                "clients",
                "outbox",
                "pipeline",
                "outage",
                "delays",
                "kill",
                "power",
                "tear",
                "corrupt",
                "clock",
                "unguarded"
            })
    void passes(String name) {
        assertThat(Torture.execute("--seed=1", "--kills=4", "--places=14", name))
                .as("The exit status; target/surefire-reports has the output")
                .isZero();
    }
}

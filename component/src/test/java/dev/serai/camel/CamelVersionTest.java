package dev.serai.camel;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.camel.CamelContext;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Maven runs these tests on the oldest Camel and on the newest. Another BOM could change either without a sign. */
@EnabledIfSystemProperty(named = "camel.version", matches = ".+")
class CamelVersionTest {

    @Test
    void theTestsRunOnTheCamelThatTheBuildNames() throws Exception {
        try (CamelContext camel = new DefaultCamelContext()) {
            assertThat(camel.getVersion()).isEqualTo(System.getProperty("camel.version"));
        }
    }
}

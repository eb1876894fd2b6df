package dev.serai.examples.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.serai.camel.PubsubComponent;
import java.nio.file.Path;
import java.util.Map;
import org.apache.camel.CamelContext;
import org.apache.camel.ConsumerTemplate;
import org.apache.camel.Exchange;
import org.apache.camel.ProducerTemplate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/** Runs the application on the broker that its properties name. */
class PropertiesTest {

    @TempDir
    Path data;

    @Test
    void anOrderWaitsInTheConfiguredDirectoryForTheNextStart() throws Exception {
        String[] arguments = {
            "--camel.component.pubsub.broker=file:" + data, "--camel.main.auto-startup-exclude-pattern=shipping"
        };
        try (ConfigurableApplicationContext first = start(Map.of(), arguments)) {
            first.getBean(ProducerTemplate.class).sendBody("pubsub:orders", "A-1");
        }
        try (ConfigurableApplicationContext second = start(Map.of(), arguments)) {
            Exchange order = second.getBean(ConsumerTemplate.class).receive("pubsub:shipping", 60_000);

            assertThat(order.getIn().getBody(String.class)).isEqualTo("A-1");
        }
        assertThat(data).isNotEmptyDirectory();
    }

    @Test
    void optionsComeInEverySpellingAndInSpringsOrderOfPrecedence() {
        try (ConfigurableApplicationContext spring = start(
                Map.of(
                        "CAMEL_COMPONENT_PUBSUB_BROKER", "memory:",
                        "CAMEL_COMPONENT_PUBSUB_ALLOW_ANONYMOUS", "true",
                        "CAMEL_COMPONENT_PUBSUB_DATADIRECTORY", "loses"),
                "--camel.component.pubsub.enabled=true",
                "--camel.component.pubsub.data-directory=wins",
                "--camel.component.pubsub.healthCheckProducerEnabled=false")) {
            PubsubComponent pubsub = spring.getBean(CamelContext.class).getComponent("pubsub", PubsubComponent.class);

            assertThat(pubsub.activeProject()).isEqualTo("shop");
            assertThat(pubsub.getBroker()).isEqualTo("memory:");
            assertThat(pubsub.isAllowAnonymous()).isTrue();
            assertThat(pubsub.getDataDirectory()).isEqualTo("wins");
            assertThat(pubsub.isHealthCheckProducerEnabled()).isFalse();
        }
    }

    @Test
    void disabledPropertiesDoNotLeaveTheRoutesOnTheDefaultBroker() {
        assertThatThrownBy(() -> start(Map.of("CAMEL_COMPONENT_PUBSUB_ENABLED", "false")))
                .rootCause()
                .hasMessageContaining("camel.component.pubsub.enabled is false");
    }

    @Test
    void aMisspeltOptionStopsTheStart() {
        assertThatThrownBy(() -> start(Map.of(), "--camel.component.pubsub.tokn=hunter2"))
                .rootCause()
                .hasMessage("camel.component.pubsub has no such option: tokn.");
    }

    private static ConfigurableApplicationContext start(Map<String, Object> variables, String... arguments) {
        StandardEnvironment environment = new StandardEnvironment();
        String source = StandardEnvironment.SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME;
        environment.getPropertySources().replace(source, new SystemEnvironmentPropertySource(source, variables));
        return new SpringApplicationBuilder(Shipping.class)
                .environment(environment)
                .properties("shop.open=false")
                .run(arguments);
    }
}

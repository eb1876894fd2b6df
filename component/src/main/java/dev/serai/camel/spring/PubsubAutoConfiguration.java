package dev.serai.camel.spring;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import dev.serai.camel.PubsubComponent;
import dev.serai.camel.database.DatabaseTransactions;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.apache.camel.CamelContext;
import org.apache.camel.spi.ComponentCustomizer;
import org.apache.camel.support.PropertyBindingSupport;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

/**
 * Applies {@code camel.component.pubsub.*} under Spring Boot, where Camel leaves that to each component's starter. It is
 * in this jar because an application that forgot a starter would run on the default broker, and nothing would say so.
 */
@Configuration(proxyBeanMethods = false)
final class PubsubAutoConfiguration {

    private static final String PREFIX = "camel.component.pubsub";
    private static final CharMatcher SEPARATORS = CharMatcher.anyOf("-_.");

    @Bean
    ComponentCustomizer pubsubComponentProperties(Environment environment) {
        return (name, component) -> {
            if (name.equals("pubsub") && component instanceof PubsubComponent pubsub) {
                Map<String, Object> options = options(environment);
                // As with Camel's own starters, this only says whether to apply the others.
                Object enabled = Objects.requireNonNullElse(options.remove("enabled"), "true");
                if (!enabled.toString().strip().equalsIgnoreCase("false")) {
                    configure(pubsub, options);
                }
            }
        };
    }

    /** Spring Boot opens its web server before it starts Camel, so a request's transaction may begin before that start. */
    @Bean
    SmartInitializingSingleton pubsubTransactions(ObjectProvider<CamelContext> contexts) {
        return () ->
                contexts.forEach(context -> DatabaseTransactions.of(context).followNow());
    }

    /** Property sources spell one option in different ways. The first source that has it takes precedence. */
    private static Map<String, Object> options(Environment environment) {
        Map<String, Object> options = new LinkedHashMap<>();
        Binder.get(environment)
                .bind(PREFIX, Bindable.mapOf(String.class, String.class))
                .orElse(Map.of())
                .forEach((name, value) -> options.putIfAbsent(Ascii.toLowerCase(SEPARATORS.removeFrom(name)), value));
        return options;
    }

    private static void configure(PubsubComponent component, Map<String, Object> options) {
        PropertyBindingSupport.build()
                .withConfigurer(component.getComponentPropertyConfigurer())
                .withIgnoreCase(true)
                .bind(component.getCamelContext(), component, options);
        // Binding removes what it knows. Only names are shown, since a value may be a token.
        checkArgument(options.isEmpty(), "%s has no such option: %s.", PREFIX, String.join(", ", options.keySet()));
    }
}

package dev.serai.camel.ack;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.reflect.ClassPath;
import java.io.InputStream;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.camel.model.LoadBalancerDefinition;
import org.apache.camel.model.NoOutputDefinition;
import org.apache.camel.model.ProcessorDefinition;
import org.junit.jupiter.api.Test;

/** A new version of Camel fails here until somebody has read how its new patterns treat an exchange. */
class PatternRulesTest {

    /** These are in the model, but are never a step of a route. */
    private static final Set<String> NOT_STEPS = Set.of("adviceWith", "output", "route", "SagaAction");

    private static <T> List<T> modelOf(Class<T> type) throws Exception {
        List<T> found = new ArrayList<>();
        for (ClassPath.ClassInfo info :
                ClassPath.from(type.getClassLoader()).getTopLevelClassesRecursive("org.apache.camel.model")) {
            if (info.getSimpleName().endsWith("Definition")) {
                Class<?> each = info.load();
                if (type.isAssignableFrom(each) && !Modifier.isAbstract(each.getModifiers())) {
                    found.add(type.cast(each.getConstructor().newInstance()));
                }
            }
        }
        return found;
    }

    @Test
    void everyPatternOfCamelIsFollowedOrRefused() throws Exception {
        List<String> all = new ArrayList<>();
        List<String> unknown = new ArrayList<>();
        for (ProcessorDefinition<?> pattern : modelOf(ProcessorDefinition.class)) {
            all.add(PatternRules.name(pattern));
            if (PatternRules.kind(pattern) == null && !NOT_STEPS.contains(PatternRules.name(pattern))) {
                unknown.add(pattern.getShortName());
            }
        }
        assertThat(all).contains("split", "saga", "to");
        assertThat(unknown).as("patterns that have no kind in PatternRules").isEmpty();
    }

    /** An option can make a known pattern skip work, as {@code ignoreInvalidEndpoints} does. */
    @Test
    void everyOptionOfAPatternHasBeenRead() throws Exception {
        Properties read = new Properties();
        try (InputStream file = getClass().getResourceAsStream("options-read.properties")) {
            read.load(file);
        }
        List<String> unread = new ArrayList<>();
        for (ProcessorDefinition<?> pattern : modelOf(ProcessorDefinition.class)) {
            String name = PatternRules.name(pattern);
            List<String> known = List.of(read.getProperty(name, "").split(" "));
            for (Field field : pattern.getClass().getDeclaredFields()) {
                // The model holds every option as text, for the sake of placeholders.
                boolean isOption = field.getType() == String.class && !Modifier.isStatic(field.getModifiers());
                if (isOption && !NOT_STEPS.contains(name) && !known.contains(field.getName())) {
                    unread.add(name + "." + field.getName());
                }
            }
        }
        assertThat(unread)
                .as("options to judge in PatternRules, and then to list")
                .isEmpty();
    }

    /** Only failover may absorb the failure of a copy. Each of the others fails with it. */
    @Test
    void everyLoadBalancerOfCamelIsKnown() throws Exception {
        assertThat(modelOf(LoadBalancerDefinition.class))
                .map(balancer -> balancer.getClass().getSimpleName().replace("LoadBalancerDefinition", ""))
                .containsExactlyInAnyOrder("Custom", "Failover", "Random", "RoundRobin", "Sticky", "Topic", "Weighted");
    }

    @Test
    void anUnknownPatternIsRefused() {
        class Teleport extends NoOutputDefinition<Teleport> {
            @Override
            public String getShortName() {
                return "teleport";
            }

            @Override
            public Teleport copyDefinition() {
                return new Teleport();
            }
        }
        assertThat(new PatternRules(new DefaultCamelContext(), UnaryOperator.identity()).refusal(new Teleport()))
                .contains("does not know");
    }
}

package dev.serai.testkit;

import java.lang.annotation.Annotation;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.camel.CamelContext;
import org.junit.jupiter.api.extension.AfterTestExecutionCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.LifecycleMethodExecutionExceptionHandler;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolutionException;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.jupiter.api.extension.TestExecutionExceptionHandler;
import org.junit.jupiter.api.extension.TestInstanceFactoryContext;
import org.junit.jupiter.api.extension.TestInstancePreConstructCallback;
import org.junit.platform.commons.support.AnnotationSupport;
import org.junit.platform.commons.support.ReflectionSupport;
import org.opentest4j.TestAbortedException;

/** The JUnit extension behind {@link PubsubTest}. */
final class PubsubExtension
        implements ExecutionCondition,
                TestInstancePreConstructCallback,
                BeforeEachCallback,
                ParameterResolver,
                TestExecutionExceptionHandler,
                LifecycleMethodExecutionExceptionHandler,
                AfterTestExecutionCallback {

    private static final ExtensionContext.Namespace NAMESPACE = ExtensionContext.Namespace.create(PubsubTest.class);
    private static final String CLASS_SCOPE = "class";
    private static final String TEST_SCOPE = "test";
    private static final String SEED_PROPERTY = "serai.seed";

    /**
     * Opens the scope of the class. No other callback is sure to come before Quarkus starts, whatever the order of the
     * annotations.
     */
    @Override
    public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
        enterClass(context);
        return ConditionEvaluationResult.enabled("@PubsubTest disables nothing");
    }

    /**
     * With one instance for the whole class, JUnit creates it, and Spring starts, even before the condition is
     * evaluated.
     */
    @Override
    public void preConstructTestInstance(TestInstanceFactoryContext factory, ExtensionContext context) {
        enterClass(context);
    }

    private static void enterClass(ExtensionContext context) {
        ExtensionContext.Store store = context.getStore(NAMESPACE);
        if (context.getTestMethod().isEmpty() && store.get(CLASS_SCOPE) == null) {
            store.put(CLASS_SCOPE, TestScope.enter(settings(context), null));
        }
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        ExtensionContext.Store store = context.getStore(NAMESPACE);
        Optional.ofNullable(store.get(CLASS_SCOPE, TestScope.class)).ifPresent(TestScope::releaseBroker);
        TestScope scope = TestScope.enter(
                settings(context),
                nearest(context, Chaos.class).map(PubsubExtension::seed).orElse(null));
        store.put(TEST_SCOPE, scope);

        Object test = context.getRequiredTestInstance();
        ContextUnderTest.running()
                .filter(ContextUnderTest::isAvailable)
                .filter(camel -> mayUse(camel, test))
                .forEach(camel -> camel.moveTo(scope.testBroker()));
    }

    /**
     * A test that extends {@code CamelTestSupport} has a context of its own, and takes no other. That class is found by
     * reflection, since a project has the one for JUnit 5, the one for JUnit 6, or neither.
     */
    private static boolean mayUse(ContextUnderTest camel, Object test) {
        return ReflectionSupport.findMethod(test.getClass(), "context")
                .filter(getter -> getter.getDeclaringClass().getName().startsWith("org.apache.camel.test."))
                .map(getter ->
                        ReflectionSupport.invokeMethod(getter, test) instanceof CamelContext own && camel.is(own))
                .orElse(true);
    }

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        return parameter.getParameter().getType() == TestPubsub.class;
    }

    @Override
    public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
        return testScope(context)
                .orElseThrow(() -> new ParameterResolutionException("Each test has its own TestPubsub: take it as a"
                        + " parameter of the test, or of a @BeforeEach or @AfterEach method."))
                .testBroker()
                .newTestPubsub();
    }

    @Override
    public void handleTestExecutionException(ExtensionContext context, Throwable failure) throws Throwable {
        Long seed = testScope(context).map(TestScope::seed).orElse(null);
        if (seed == null || failure instanceof TestAbortedException) {
            throw failure;
        }
        throw new AssertionError(
                "Under chaos; repeat this run with @Chaos(seed = %d) or -D%s=%d%n%s"
                        .formatted(
                                seed,
                                SEED_PROPERTY,
                                seed,
                                failure instanceof AssertionError ? failure.getMessage() : failure),
                failure);
    }

    @Override
    public void handleBeforeEachMethodExecutionException(ExtensionContext context, Throwable failure) throws Throwable {
        handleTestExecutionException(context, failure);
    }

    @Override
    public void handleAfterEachMethodExecutionException(ExtensionContext context, Throwable failure) throws Throwable {
        handleTestExecutionException(context, failure);
    }

    @Override
    public void afterTestExecution(ExtensionContext context) {
        testScope(context).map(TestScope::testBroker).ifPresent(broker -> {
            broker.finishTest();
            broker.crashes().checkNonePlanned();
        });
    }

    private static Optional<TestScope> testScope(ExtensionContext context) {
        return Optional.ofNullable(context.getStore(NAMESPACE).get(TEST_SCOPE, TestScope.class));
    }

    private static PubsubTest settings(ExtensionContext context) {
        return nearest(context, PubsubTest.class).orElseThrow();
    }

    private static long seed(Chaos chaos) {
        if (chaos.seed() != 0) {
            return chaos.seed();
        }
        String given = System.getProperty(SEED_PROPERTY);
        // Within an int, so that it can be pasted into the annotation as it is printed.
        return given != null
                ? Long.parseLong(given)
                : ThreadLocalRandom.current().nextInt(1, Integer.MAX_VALUE);
    }

    /** Looks at the method, its class, and the classes around that. */
    private static <A extends Annotation> Optional<A> nearest(ExtensionContext context, Class<A> type) {
        return AnnotationSupport.findAnnotation(context.getElement(), type)
                .or(() -> context.getParent().flatMap(parent -> nearest(parent, type)));
    }
}

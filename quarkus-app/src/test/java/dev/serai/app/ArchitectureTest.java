package dev.serai.app;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

/** Checks every module that the app depends on, which makes this the one place that sees them together. */
class ArchitectureTest {

    private static final String APP = "dev.serai.app..";
    private static final String COMPONENT = "dev.serai.camel..";
    private static final String TEST_KIT = "dev.serai.testkit..";
    private static final String SERVER = "dev.serai.server..";
    private static final String REMOTE = "dev.serai.remote..";
    private static final String KAFKA = "dev.serai.kafka..";
    private static final String BROKER = "dev.serai.broker..";

    private static final JavaClasses SERAI = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages("dev.serai");

    @Test
    void modulesDependOneWayAndEachHasItsPlace() {
        layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .ensureAllClassesAreContainedInArchitecture()
                .layer("app")
                .definedBy(APP)
                .optionalLayer("routes")
                .definedBy("dev.serai.routes..")
                .layer("component")
                .definedBy(COMPONENT)
                .layer("test kit")
                .definedBy(TEST_KIT)
                .layer("server")
                .definedBy(SERVER)
                .layer("remote")
                .definedBy(REMOTE)
                .layer("kafka")
                .definedBy(KAFKA)
                .layer("broker")
                .definedBy(BROKER)
                .layer("test peers")
                .definedBy("dev.serai.interop..")
                .whereLayer("test peers")
                .mayNotBeAccessedByAnyLayer()
                .whereLayer("app")
                .mayNotBeAccessedByAnyLayer()
                .whereLayer("remote")
                .mayOnlyBeAccessedByLayers("app")
                .whereLayer("kafka")
                .mayNotBeAccessedByAnyLayer()
                .whereLayer("test kit")
                .mayNotBeAccessedByAnyLayer()
                .whereLayer("component")
                .mayOnlyBeAccessedByLayers("app", "routes", "test kit")
                .whereLayer("server")
                .mayOnlyBeAccessedByLayers("app")
                .whereLayer("routes")
                .mayOnlyBeAccessedByLayers("app")
                .check(SERAI);
    }

    @Test
    void theBrokerKnowsNothingOfCamelOrATransport() {
        noClasses()
                .that()
                .resideInAPackage(BROKER)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.apache.camel..", "io.grpc..", "io.netty..", "io.vertx..", "java.net.http..")
                .check(SERAI);
    }

    @Test
    void onlyTheAppKnowsQuarkus() {
        noClasses()
                .that()
                .resideOutsideOfPackage(APP)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("..quarkus..", "jakarta.enterprise..", "org.eclipse.microprofile..")
                .check(SERAI);
    }

    @Test
    void springIsOptionalBecauseOnlySpringLoadsWhatNeedsIt() {
        noClasses()
                .that()
                .resideOutsideOfPackage("dev.serai.camel.spring")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.springframework..", "dev.serai.camel.spring")
                .check(SERAI);
    }

    @Test
    void otherModulesReachTheEngineOnlyThroughTheBrokerInterface() {
        noClasses()
                .that()
                .resideOutsideOfPackage(BROKER)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("dev.serai.broker.internal.embedded..", "org.rocksdb..")
                .check(SERAI);
    }

    @Test
    void onlyABackendRunsTheDeliveryRules() {
        noClasses()
                .that()
                .resideOutsideOfPackages(BROKER, KAFKA)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("dev.serai.broker.internal.catalog..", "dev.serai.broker.internal.delivery..")
                .check(SERAI);
    }
}

package dev.serai.distribution;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The compiled main code of every module. Only this module sees it all, because it is built last. */
final class MainClasses {

    static final JavaClasses SERAI = importModules();

    private MainClasses() {}

    private static JavaClasses importModules() {
        List<Path> classes = ParentPom.modules().stream()
                .filter(module -> Files.isDirectory(module.resolve("src/main/java")))
                .map(module -> module.resolve("target/classes"))
                .toList();
        assertThat(classes)
                .as("the classes of each module, which must be built before this one")
                .allSatisfy(folder -> assertThat(folder).isNotEmptyDirectory());
        return new ClassFileImporter().importPaths(classes);
    }
}

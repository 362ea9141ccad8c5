package whetstone.internal.jobs;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArchitectureTest {
  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("whetstone");

  @ParameterizedTest
  @CsvSource({"jobs.spark, org.apache.spark", "model, ai.djl", "decontam, org.apache.lucene"})
  void oneModuleSeesEachEngine(String module, String library) {
    noClasses()
        .that()
        .resideOutsideOfPackage("whetstone.internal." + module + "..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage(library + "..")
        .check(CLASSES);
  }

  @Test
  void noPackagesFormACycle() {
    slices().matching("whetstone.internal.(**)").should().beFreeOfCycles().check(CLASSES);
  }

  /** Each row has a module, and all those that it may use. */
  @ParameterizedTest
  @CsvSource({
    "core, ''",
    "storage, core",
    "curation, core storage verify",
    "decontam, core storage verify curation",
    "verify, core",
    "sampling, core",
    "model, core storage",
    "training, core storage verify sampling model",
    "report, core storage curation verify sampling"
  })
  void modulesUseOnlyThoseBelowThem(String module, String allowed) {
    useOnly("", module, allowed);
  }

  @ParameterizedTest
  @CsvSource({
    "spark, ''",
    "export, spark",
    "recipe, spark export",
    "compare, spark recipe",
    "init, spark recipe",
    "doctor, spark"
  })
  void thePackagesOfJobsUseOnlyThoseBelowThem(String name, String allowed) {
    useOnly("jobs.", name, allowed);
  }

  private static void useOnly(String parent, String name, String allowed) {
    String prefix = "whetstone.internal." + parent;
    String[] packages =
        Stream.of((name + " " + allowed).strip().split(" "))
            .map(each -> prefix + each + "..")
            .toArray(String[]::new);
    noClasses()
        .that()
        .resideInAPackage(packages[0])
        .should()
        .dependOnClassesThat(resideInAPackage(prefix + ".").and(resideOutsideOfPackages(packages)))
        .check(CLASSES);
  }

  @Test
  void noTwoClassesShareAName() {
    assertThat(
            CLASSES.stream()
                .filter(JavaClass::isTopLevelClass)
                .map(JavaClass::getSimpleName)
                .filter(name -> !name.equals("package-info")))
        .doesNotHaveDuplicates();
  }

  /** Whatever is added here must keep working in every later release. */
  @Test
  void theApiIsThreeTypes() {
    assertThat(
            CLASSES.stream()
                .map(JavaClass::getName)
                .filter(
                    name ->
                        !name.startsWith("whetstone.internal.") && !name.endsWith("package-info")))
        .containsExactlyInAnyOrder(
            "whetstone.Whetstone", "whetstone.verify.Verifier", "whetstone.verify.Verdict");
  }
}

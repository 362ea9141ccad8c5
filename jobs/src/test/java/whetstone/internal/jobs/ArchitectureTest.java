package whetstone.internal.jobs;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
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
  @CsvSource({
    "curation, decontam verify sampling model training jobs",
    "decontam, verify sampling model training jobs",
    "verify, decontam sampling model training jobs",
    "sampling, decontam verify model training jobs",
    "model, curation decontam verify sampling training jobs",
    "training, decontam jobs"
  })
  void modulesUseOnlyThoseBelowThem(String module, String forbidden) {
    noClasses()
        .that()
        .resideInAnyPackage("whetstone.internal." + module + "..", "whetstone." + module + "..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            Stream.of(forbidden.split(" "))
                .map(other -> "whetstone.." + other + "..")
                .toArray(String[]::new))
        .check(CLASSES);
  }

  @ParameterizedTest
  @CsvSource({"jobs, org.apache.spark", "model, ai.djl", "decontam, org.apache.lucene"})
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
  void thePackagesOfModelHaveNoCycle() {
    slices()
        .matching("whetstone.internal.(**)")
        .should()
        .beFreeOfCycles()
        .check(CLASSES.that(resideInAPackage("whetstone.internal.model..")));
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

package whetstone.internal.report.run;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import whetstone.internal.core.Hashes;
import whetstone.internal.core.Json;
import whetstone.internal.storage.dataset.Dataset;
import whetstone.internal.storage.dataset.StepSpec;
import whetstone.internal.storage.fs.Location;
import whetstone.internal.verify.Verifiers;

/** The last release stored one hash of all verifiers, and no list of those that a step used. */
class UsedVerifiersTest {
  @TempDir Path folder;

  /** Compares an estimate of math problems with one that was stored under these verifiers. */
  private StepComparison compare(Map<String, Integer> storedVersions) {
    Location place = Location.of(folder.toString());
    StepSpec empty = new StepSpec("test", 1, Json.object());
    Dataset.begin(place, empty);
    Dataset problems = Dataset.commit(place, empty, List.of(), Json.object());
    ObjectNode settings = Json.object().put("verifier", "math").set("scoring", Json.object());
    StepSpec stored =
        new StepSpec(
            "estimate", 1, settings, "rows", "model", Hashes.hex(new TreeMap<>(storedVersions)));
    StepSpec step = new StepSpec("estimate", 1, settings, "rows", "model", Verifiers.fingerprint());
    return StepComparison.of(step, stored.json(), UsedVerifiers.of(step, problems, problems));
  }

  @Test
  void verifiersThatWereAddedSinceChangeNothing() {
    assertThat(
            compare(
                    Map.of(
                        "math",
                        Verifiers.named("math").version(),
                        "code",
                        Verifiers.named("code").version()))
                .changes())
        .isEmpty();
  }

  @Test
  void anotherVersionOfAUsedVerifierIsAChange() {
    assertThat(compare(Map.of("math", 99)).reason()).isEqualTo("a verifier or its options changed");
  }
}

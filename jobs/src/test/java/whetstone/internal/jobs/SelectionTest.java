package whetstone.internal.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import whetstone.internal.core.Hashes;
import whetstone.internal.jobs.spark.runtime.SharedSpark;
import whetstone.internal.storage.dataset.Dataset;
import whetstone.internal.storage.fs.Location;

@ExtendWith(SharedSpark.class)
class SelectionTest {
  /** Raise it, with a small heap, to see that no selector gathers the corpus. */
  private static final int ROWS = Integer.getInteger("whetstone.rows", 180);

  @TempDir static Path folder;
  private static Path problems;

  @BeforeAll
  static void write() throws IOException {
    problems = Measured.dataset(folder.resolve("problems"), 180, 3);
    Measured.dataset(folder.resolve("whole"), ROWS, 1);
    Measured.dataset(folder.resolve("pieces"), ROWS, 7);
    Measured.history(folder.resolve("history.csv"), ROWS);
  }

  private static Path out(Path input, String options) {
    return folder.resolve(Hashes.hex(input, options));
  }

  private static Outcome attempt(Path input, String options) {
    List<Object> arguments =
        new ArrayList<>(List.of("select", input, "--out", out(input, options)));
    for (String word : ("--method " + options).split(" ", -1)) {
      arguments.add(word.endsWith(".csv") ? folder.resolve(word) : word);
    }
    return Outcome.of(arguments.toArray());
  }

  private static Path select(Path input, String options) {
    Outcome outcome = attempt(input, options);
    assertThat(outcome.status()).as(outcome.err()).isZero();
    return out(input, options);
  }

  private static List<Integer> numbers(Path dataset, String column) {
    return Outcome.kept(dataset).stream().map(row -> row.get(column).asInt()).toList();
  }

  @ParameterizedTest
  @CsvSource({
    "random --share 0.2, 0.2",
    "easy-to-hard --part 2 --parts 4, 0.25",
    "quota --share 0.2, 0.2",
    "lim --share 0.2 --id-field number --history history.csv, 0.2",
    "variance --share 0.1 --id-field number --history history.csv, 0.1"
  })
  void theSameRowsAndScoresComeFromAnyPartitioning(String options, double share) {
    Dataset whole = Dataset.open(Location.of(select(folder.resolve("whole"), options).toString()));
    Dataset pieces =
        Dataset.open(Location.of(select(folder.resolve("pieces"), options).toString()));
    assertThat(pieces.size()).isEqualTo(Math.round(share * ROWS));
    assertThat(pieces.fingerprint()).isEqualTo(whole.fingerprint());
  }

  @Test
  void thePartsOfEasyToHardHoldEachProblemOnceAndInOrder() {
    Path easy = select(problems, "easy-to-hard --parts 2 --part 1");
    Path hard = select(problems, "easy-to-hard --parts 2 --part 2");
    // The cut falls among the twenty that tie at four passes.
    assertThat(numbers(easy, "passes")).hasSize(90).containsOnly(4, 5, 6, 7, 8);
    assertThat(numbers(hard, "passes")).hasSize(90).containsOnly(0, 1, 2, 3, 4);
    assertThat(numbers(easy, "answer")).doesNotContainAnyElementsOf(numbers(hard, "answer"));
    assertThat(Outcome.dropped(hard))
        .allSatisfy(
            row -> {
              assertThat(row.get("reason").asText()).isEqualTo("above_cut");
              assertThat(row.get("evidence").asText()).contains("\"cut\":0.5}");
            });
  }

  @Test
  void aQuotaKeepsWhatTheSelectorBeforeItScoredHighest() {
    Path hard = select(problems, "hard-focus --count 1000");
    Path balanced = select(hard, "quota --quotas code=10 --count 15");
    Map<String, List<Integer>> passes =
        Outcome.kept(balanced).stream()
            .collect(
                Collectors.groupingBy(
                    row -> row.get("domain").asText(),
                    Collectors.mapping(row -> row.get("passes").asInt(), Collectors.toList())));
    assertThat(passes.get("code")).hasSize(10).containsOnly(1, 2);
    assertThat(passes.get("math")).hasSize(15).containsOnly(1);
    assertThat(Outcome.dropped(balanced))
        .map(row -> row.get("reason"))
        .map(JsonNode::asText)
        .containsOnly("over_quota");
    attempt(hard, "quota --quotas maths=3").assertRefused("maths", "nearest is math");
  }

  @Test
  void aHistoryMustMatchOrCoverWhatASelectorLeft() throws IOException {
    Measured.history(folder.resolve("just.csv"), 189);
    Measured.history(folder.resolve("over.csv"), 190);
    Measured.history(folder.resolve("half.csv"), 90);
    String lim = "lim --count 5 --id-field number --history ";
    select(problems, lim + "just.csv");
    attempt(problems, lim + "over.csv").assertRefused("Only 180 of the 190 ids");
    Path some = select(problems, "random --count 40");
    assertThat(Outcome.kept(select(some, lim + "over.csv"))).hasSize(5);
    attempt(some, lim + "half.csv").assertRefused("of the 90 ids");
    attempt(problems, "lim --id-field pair --history half.csv").assertRefused("Different problems");
  }

  @ParameterizedTest
  @CsvSource({
    "random, --count or share",
    "random --count 3 --share 0.5, one of the two",
    "random --share 20, --share must be from",
    "easy-to-hard --parts 3 --part 4, from 1 to 3",
    "random --count 3 --history history.csv, unknown key --history",
    "variance --count 3, --history is missing"
  })
  void wrongOptionsAreRefused(String options, String message) {
    attempt(problems, options).assertRefused(message);
  }
}

package whetstone.internal.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import whetstone.internal.core.Json;
import whetstone.internal.jobs.spark.runtime.SharedSpark;
import whetstone.internal.storage.fs.Location;

/** Makes a real run for the report's tests. Its texts and names are all hostile to a web page. */
@ExtendWith(SharedSpark.class)
abstract class ReportedRun {
  static final String SCRIPT = "</script><script>ran=1</script>";
  static final String IMAGE = "<img src=x onerror=ran=1>";
  static final String ODD = "<!-- <script \u2028 &lt; %s $1";
  static final List<String> DOMAINS = List.of("{a}{b|c}", IMAGE, "__proto__");
  static final String ITEM = "A tram leaves the depot with 31 riders and 4 get off. How many stay?";

  private static final String RECIPE =
      """
      sources = [{ path = "%1$s/corpus.jsonl", domain-field = topic, instruction = "" }]
      benchmarks = [{ path = "%1$s/quiz.jsonl", name = "<b>quiz" }]
      held-out.size = 6
      scratch-model { layers = 1, hidden = 16, heads = 2, context = 160 }
      generation.max-tokens = 2
      eval.rollouts = 2
      warm-up.steps = 3
      train { steps = 4, problems-per-step = 3, rollouts = 2, eval-every = 2 }
      stages = [
        { name = first, estimate { import = "%1$s/rollouts.jsonl", id-field = key, rollouts = 4 }
          select { method = band, band = "0.2..0.8" } }
        { name = second, limit = 5, train.then = [{ hardest = 3, steps = 2 }] }
      ]
      """;

  @TempDir static Path folder;
  static Path run;

  /** Problem n has the answer n + 1, and n % 5 of its 4 rollouts give it. */
  @BeforeAll
  static void run() throws IOException {
    List<String> corpus = new ArrayList<>();
    List<String> rollouts = new ArrayList<>();
    for (int n = 0; n < 45; n++) {
      corpus.add(row(n, "%s %d+1".formatted(n % 2 == 0 ? SCRIPT : ODD, n), "" + (n + 1)));
      for (int number = 0; number < 4; number++) {
        String response = IMAGE + SCRIPT + " \\boxed{%d}".formatted(number < n % 5 ? n + 1 : 0);
        rollouts.add(Json.object().put("id", n).put("response", response).toString());
      }
    }
    corpus.add(row(45, SCRIPT + " 0+1", "1"));
    corpus.add(row(46, SCRIPT + " 2+1", "77"));
    corpus.add(row(47, ODD + "\n" + ITEM, "27"));
    corpus.add(row(48, "No answer here", ""));
    corpus.add("{broken " + SCRIPT);
    Files.write(folder.resolve("corpus.jsonl"), corpus);
    Files.write(folder.resolve("rollouts.jsonl"), rollouts);
    Files.write(
        folder.resolve("quiz.jsonl"),
        List.of(row(0, ITEM, "27"), row(1, "Name the largest prime under one thousand.", "997")));
    run = folder.resolve("run");
    Outcome.succeed(
        "run",
        Files.writeString(folder.resolve("run.conf"), RECIPE.formatted(folder)),
        "--out",
        run);
  }

  private static String row(int key, String question, String answer) {
    return Json.object()
        .put("key", key)
        .put("question", question)
        .put("answer", answer)
        .put("solution", answer)
        .put("data_source", key % 4 == 0 ? SCRIPT : "plain")
        .put("topic", DOMAINS.get(key % 3))
        .toString();
  }

  static JsonNode data(Path reported) throws IOException {
    String page = Files.readString(reported.resolve("report.html"));
    int start = page.indexOf('>', page.indexOf("id=\"data\"")) + 1;
    return Outcome.parse(page.substring(start, page.indexOf('<', start)));
  }

  static JsonNode reportOn(Path reported) throws IOException {
    assertThat(Outcome.succeed("report", reported).out()).isEqualTo(reported + "/report.html\n");
    return data(reported);
  }

  static Path copy(String name) {
    Location.of(run.toString()).copyTo(Location.of(folder.resolve(name).toString()));
    return folder.resolve(name);
  }
}

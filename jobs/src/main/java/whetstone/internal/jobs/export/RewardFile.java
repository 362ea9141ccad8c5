package whetstone.internal.jobs.export;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Streams;
import com.google.common.io.Resources;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import whetstone.internal.curation.Json;
import whetstone.internal.curation.Problem;
import whetstone.internal.curation.Settings;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.storage.Location;
import whetstone.internal.verify.FormatReward;
import whetstone.internal.verify.Scoring;

/** The Python file of reward functions, with the arguments that make its verdicts the run's. */
public final class RewardFile {
  static final String NAME = "whetstone_reward.py";

  private RewardFile() {}

  /** Writes it in {@code folder}, for the problems of the recipe's stage of this name. */
  public static void write(Location folder, Settings recipe, String stage, Dataset problems) {
    Set<String> verifiers =
        Streams.stream(problems.problems()).map(Problem::verifier).collect(Collectors.toSet());
    folder
        .resolve(NAME)
        .write(text(Course.scoring(recipe), Course.format(recipe, stage), verifiers));
  }

  static String text(Scoring scoring, FormatReward format, Set<String> verifiers) {
    List<String> arguments = new ArrayList<>(List.of("--format-reward=" + format.weight()));
    scoring
        .options()
        .forEach(
            (name, options) ->
                options.forEach(
                    (key, value) ->
                        arguments.add("--verifier-option=%s.%s=%s".formatted(name, key, value))));
    new TreeSet<>(verifiers).forEach(name -> arguments.add("--require=" + Edition.of(name)));
    try {
      String template = Resources.toString(Resources.getResource(RewardFile.class, NAME), UTF_8);
      // JSON's strings and lists are Python's too.
      return template.replace(
          "ARGUMENTS: list[str] = []\nLAUNCHER = \"\"\n",
          "ARGUMENTS: list[str] = %s\nLAUNCHER = %s\n"
              .formatted(
                  Json.tree(arguments), Json.tree(System.getProperty("whetstone.launcher", ""))));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

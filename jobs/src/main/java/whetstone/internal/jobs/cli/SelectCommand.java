package whetstone.internal.jobs.cli;

import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.storage.Location;
import whetstone.internal.jobs.Cluster;
import whetstone.internal.jobs.steps.Select;

@Command(
    name = "select",
    description = "Choose problems by pass rate, reward history, domain or chance.")
final class SelectCommand extends StepCommand {
  @Parameters(paramLabel = "DATASET")
  String dataset = "";

  @Option(
      names = "--method",
      required = true,
      paramLabel = "NAME",
      description = "band, hard-focus, easy-to-hard, lim, variance, quota or random.")
  @Nullable String method;

  @Option(
      names = "--band",
      paramLabel = "LOW..HIGH",
      description = "band: the pass rates to keep. Default: 0.1..0.9.")
  @Nullable String band;

  @Option(
      names = "--count",
      paramLabel = "N",
      description =
          "hard-focus (default: 72), lim, variance, random: how many to keep. quota: of each domain.")
  @Nullable String count;

  @Option(
      names = "--share",
      paramLabel = "S",
      description = "lim, variance, random, quota: a share of the problems, in place of --count.")
  @Nullable String share;

  @Option(
      names = "--quotas",
      paramLabel = "DOMAIN=N",
      split = ",",
      description = "quota: counts for named domains.")
  @Nullable Map<String, String> quotas;

  @Option(names = "--seed", paramLabel = "S", description = "random, quota. Default: 0.")
  @Nullable String seed;

  @Option(
      names = "--parts",
      paramLabel = "N",
      description = "easy-to-hard: how many equal parts to make.")
  @Nullable String parts;

  @Option(
      names = "--part",
      paramLabel = "K",
      description = "easy-to-hard: the part to keep; 1 is the easiest.")
  @Nullable String part;

  @Option(
      names = "--keep-unsolved",
      description = "hard-focus: allow problems that no rollout solved.")
  boolean keepUnsolved;

  @Option(
      names = "--keep-truncated",
      description =
          "band, hard-focus, easy-to-hard: allow problems whose rollouts were mostly truncated.")
  boolean keepTruncated;

  @Option(
      names = "--history",
      paramLabel = "FILE",
      description = "lim, variance: rows of id, epoch and reward.")
  @Nullable String history;

  @Option(
      names = "--id-field",
      paramLabel = "F",
      description = "lim, variance: the source field that the history's ids refer to.")
  @Nullable String idField;

  @Option(
      names = "--epochs",
      paramLabel = "N",
      description = "lim, variance: use only the history's first epochs.")
  @Nullable String epochs;

  @Option(
      names = "--threshold",
      paramLabel = "T",
      description = "lim: the lowest score to keep. Default: 0.6, or none with --count or --share.")
  @Nullable String threshold;

  @Override
  Dataset produce(Cluster cluster, Location folder) {
    Select select = Select.of(settings(), 0);
    if (select.lacksHistory()) {
      throw settings().wrong("history", "is missing. A stage's rewards.jsonl is one.");
    }
    Dataset input = Dataset.open(Location.of(dataset));
    select.check(input);
    return select.run(cluster, input, input.manifest().step().equals("select"), folder);
  }
}

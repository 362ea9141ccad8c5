package whetstone.internal.jobs.cli;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import whetstone.internal.curation.InputException;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.storage.Location;
import whetstone.internal.curation.storage.OwnedFolder;
import whetstone.internal.jobs.Cluster;
import whetstone.internal.jobs.steps.Backend;
import whetstone.internal.jobs.steps.Estimation;
import whetstone.internal.jobs.steps.Model;

@Command(name = "estimate", description = "Measure each problem's pass rate with a model.")
final class EstimateCommand extends StepCommand {
  @Mixin RolloutFlags rollouts = new RolloutFlags();

  @Option(names = "--model", paramLabel = "MODEL", description = RolloutFlags.MODEL)
  @Nullable String model;

  @Option(
      names = "--band",
      paramLabel = "LOW..HIGH",
      description = "Stop a problem once it is surely inside or outside these pass rates.")
  @Nullable String band;

  @Option(
      names = "--budget",
      paramLabel = "N",
      description =
          "With --band, the mean rollouts for a problem. What settled problems leave goes to the undecided, up to --rollouts each.")
  @Nullable String budget;

  @Option(
      names = "--store",
      paramLabel = "DIR",
      description = "Where rollouts are kept and reused. Default: rollouts/ within --out.")
  @Nullable String store;

  @Option(
      names = "--verifier",
      paramLabel = "NAME",
      description = "Judge with this verifier, on the same prompts. Default: each problem's own.")
  @Nullable String verifier;

  @Option(
      names = "--import",
      paramLabel = "FILE",
      description =
          "Rollouts made elsewhere: rows of id, and response or responses. Needs no --model.")
  @Nullable String imported;

  @Option(
      names = "--id-field",
      paramLabel = "F",
      description = "The source field that the imported ids refer to. Default: Whetstone's id.")
  @Nullable String idField;

  @Option(
      names = "--strong-model",
      paramLabel = "MODEL",
      description =
          "A larger model for the problems that the first never solves. Flags likely wrong answers.")
  @Nullable String strongModel;

  @Option(
      names = "--strong-rollouts",
      paramLabel = "N",
      description = "Its rollouts for each. Default: 8.")
  @Nullable String strongRollouts;

  @Override
  Dataset produce(Cluster cluster, Location folder) {
    if (model == null && imported == null) {
      throw new InputException("estimate needs --model, or rollouts made elsewhere with --import.");
    }
    Estimation estimation = Estimation.of(settings(), rollouts.verifiers.scoring(), rollouts.seed);
    Dataset input = Dataset.open(Location.of(rollouts.dataset));
    OwnedFolder.check(folder, "estimate");
    Backend backend = Backend.of(settings());
    Model policy = model == null ? null : Model.open(model, backend, cluster.console());
    Dataset estimated = estimation.run(cluster, input, policy, backend, folder);
    Estimation.warnings(estimated)
        .forEach(warning -> cluster.console().note("Warning: " + warning));
    return estimated;
  }
}

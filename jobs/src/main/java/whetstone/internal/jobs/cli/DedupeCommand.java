package whetstone.internal.jobs.cli;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.storage.Location;
import whetstone.internal.jobs.Cluster;
import whetstone.internal.jobs.dedupe.Dedupe;

@Command(name = "dedupe", description = "Drop exact and near copies.")
final class DedupeCommand extends StepCommand {
  @Parameters(paramLabel = "DATASET")
  String dataset = "";

  @Option(
      names = "--threshold",
      paramLabel = "T",
      description = "The similarity of near copies. Default: 0.8.")
  @Nullable String threshold;

  @Override
  Dataset produce(Cluster cluster, Location folder) {
    return Dedupe.of(settings()).run(cluster, Dataset.open(Location.of(dataset)), folder);
  }
}

package whetstone.internal.jobs.cli;

import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;
import whetstone.internal.core.KeySpec;
import whetstone.internal.jobs.spark.dedupe.DedupeJob;
import whetstone.internal.jobs.spark.runtime.Cluster;
import whetstone.internal.storage.dataset.Dataset;
import whetstone.internal.storage.fs.Location;

@Command(name = "dedupe", description = "Drop exact and near copies.")
final class DedupeCommand extends DatasetCommand {
  @Parameters(paramLabel = "DATASET")
  String dataset = "";

  @Override
  List<KeySpec> keys() {
    return KeySpec.of(DedupeJob.class);
  }

  @Override
  Dataset produce(Cluster cluster, Location folder) {
    return settings()
        .bind(DedupeJob.class)
        .run(cluster, Dataset.open(Location.of(dataset)), folder);
  }
}

package whetstone.internal.jobs.cli;

import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import whetstone.internal.core.KeySpec;
import whetstone.internal.jobs.spark.decontam.DecontamJob;
import whetstone.internal.jobs.spark.runtime.Cluster;
import whetstone.internal.jobs.spark.runtime.EngineSettings;
import whetstone.internal.storage.dataset.Dataset;
import whetstone.internal.storage.fs.Location;

@Command(name = "decontam", description = "Drop problems that hold a benchmark item.")
final class DecontamCommand extends DatasetCommand {
  @Parameters(paramLabel = "DATASET")
  String dataset = "";

  @Option(
      names = "--benchmark",
      required = true,
      paramLabel = "FILE",
      description = "A file, folder, glob, dataset or saved index. Repeat it for several.")
  List<String> benchmarks = List.of();

  @Override
  List<KeySpec> keys() {
    return KeySpec.concat(
        BenchmarkFlags.FIELDS, KeySpec.of(DecontamJob.class, EngineSettings.class));
  }

  @Override
  Dataset produce(Cluster cluster, Location folder) {
    Dataset input = Dataset.open(Location.of(dataset));
    return DecontamJob.of(settings(), EngineSettings.of(settings()))
        .run(
            cluster,
            input,
            BenchmarkFlags.read(benchmarks, settings(), cluster.console(), folder),
            folder);
  }
}

package whetstone.internal.jobs.cli;

import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.storage.Location;
import whetstone.internal.jobs.Cluster;
import whetstone.internal.jobs.decontam.Decontam;
import whetstone.internal.jobs.steps.Backend;

@Command(name = "decontam", description = "Drop problems that hold a benchmark item.")
final class DecontamCommand extends StepCommand {
  @Parameters(paramLabel = "DATASET")
  String dataset = "";

  @Option(
      names = "--benchmark",
      required = true,
      paramLabel = "FILE",
      description = "A file, folder, glob, dataset or saved index. Repeat it for several.")
  List<String> benchmarks = List.of();

  @Mixin BenchmarkFlags flags = new BenchmarkFlags();

  @Option(
      names = "--threshold",
      paramLabel = "T",
      description = "The share of an item that makes a leak. Default: 0.8.")
  @Nullable String threshold;

  @Option(
      names = "--keep-siblings",
      description = "Keep problems that are an item but for its numbers or its question.")
  boolean keepSiblings;

  @Option(
      names = "--similarity",
      paramLabel = "S",
      description = "The least cosine of a rewording's embedding and its item's. Default: 0.8.")
  @Nullable String similarity;

  @Option(
      names = "--judge-model",
      paramLabel = "MODEL",
      description = "A language model that rules on each rewording.")
  @Nullable String judgeModel;

  @Mixin BackendFlags backend = new BackendFlags();

  @Override
  Dataset produce(Cluster cluster, Location folder) {
    Dataset input = Dataset.open(Location.of(dataset));
    return Decontam.of(settings(), Backend.of(settings()))
        .run(
            cluster,
            input,
            BenchmarkFlags.read(benchmarks, settings(), cluster.console(), folder),
            folder);
  }
}

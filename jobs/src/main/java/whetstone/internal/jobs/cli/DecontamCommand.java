package whetstone.internal.jobs.cli;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import whetstone.internal.curation.InputException;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.dataset.Location;
import whetstone.internal.curation.source.Source;
import whetstone.internal.decontam.Item;
import whetstone.internal.jobs.Cluster;
import whetstone.internal.jobs.steps.Decontam;
import whetstone.internal.verify.Verifiers;

@Command(name = "decontam", description = "Drop problems that hold a benchmark item.")
final class DecontamCommand extends StepCommand {
  @Parameters(paramLabel = "DATASET")
  String dataset = "";

  @Option(
      names = "--benchmark",
      required = true,
      paramLabel = "FILE",
      description = "A file or dataset of items. Repeat it for several.")
  List<String> benchmarks = List.of();

  @Option(
      names = "--prompt-field",
      paramLabel = "F",
      description = "The prompt's field in the benchmark files.")
  @Nullable List<String> promptFields;

  @Option(
      names = "--threshold",
      paramLabel = "T",
      description = "The share of an item that makes a leak. Default: 0.8.")
  @Nullable String threshold;

  @Override
  Dataset produce(Cluster cluster, Location folder) {
    Dataset input = Dataset.open(Location.of(dataset));
    List<Item> items = new ArrayList<>();
    for (String name : benchmarks) {
      Location benchmark = Location.of(name);
      if (benchmark.equals(folder)) {
        throw new InputException(
            folder + " is a benchmark being read. Name another folder with --out.");
      }
      items.addAll(
          benchmark.isFolder()
              ? Decontam.items(Dataset.open(benchmark))
              : Decontam.items(Source.of(benchmark, settings(), Verifiers.names())));
    }
    return Decontam.of(settings()).run(cluster, input, items, folder);
  }
}

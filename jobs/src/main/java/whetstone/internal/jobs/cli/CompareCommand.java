package whetstone.internal.jobs.cli;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import whetstone.internal.jobs.compare.Comparison;
import whetstone.internal.jobs.compare.ComparisonResults;
import whetstone.internal.storage.fs.Location;

@Command(
    name = "compare",
    description = "Run recipes over several seeds, and report accuracy against generated tokens.")
final class CompareCommand implements Subcommand {
  @Parameters(paramLabel = "RECIPE", arity = "1..*", description = "The first is the baseline.")
  List<Path> recipes = new ArrayList<>();

  @Option(
      names = "--out",
      paramLabel = "DIR",
      defaultValue = "runs/compare",
      description = "The folder for the runs and the report. Default: ${DEFAULT-VALUE}.")
  String out = "";

  @Option(
      names = "--seeds",
      paramLabel = "SEED",
      split = ",",
      defaultValue = "1,2,3,4,5",
      description = "The seeds to run each recipe with. Default: ${DEFAULT-VALUE}.")
  List<Long> seeds = new ArrayList<>();

  @Option(
      names = "--set",
      paramLabel = "KEY=VALUE",
      description = "Override a key in every recipe, such as train.eval-every=50.")
  List<String> overrides = new ArrayList<>();

  @Option(names = "--json", description = "Print the report as JSON.")
  boolean json;

  @Mixin RefreshFlag refresh = new RefreshFlag();

  @Override
  public void run(CommandContext context) {
    Location folder = Location.of(out);
    ComparisonResults report =
        new Comparison(recipes, seeds, overrides, folder, context.cluster(folder, refresh)).run();
    context.out.print(
        json
            ? report.json() + "\n"
            : "\n%s\nOutputs: %s (see compare.svg)\n".formatted(report.table(), folder));
  }
}

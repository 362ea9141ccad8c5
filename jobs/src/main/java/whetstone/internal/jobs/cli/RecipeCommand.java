package whetstone.internal.jobs.cli;

import static java.util.Objects.requireNonNullElse;

import com.google.common.io.MoreFiles;
import com.typesafe.config.ConfigObject;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import whetstone.internal.jobs.recipe.DryRunReport;
import whetstone.internal.jobs.recipe.RecipeFile;
import whetstone.internal.jobs.recipe.Run;
import whetstone.internal.jobs.recipe.RunSummary;
import whetstone.internal.storage.fs.Location;

/** The two commands that take a recipe. */
abstract class RecipeCommand implements Subcommand {
  @Parameters(paramLabel = "RECIPE", description = "A HOCON file, such as init writes.")
  String recipe = "";

  @Option(
      names = "--out",
      paramLabel = "DIR",
      description = "The run folder. Default: runs/ and the recipe's name.")
  @Nullable String out;

  @Option(
      names = "--set",
      paramLabel = "KEY=VALUE",
      description = "Override a key, such as seed=2 or stages.broad.train.steps=10.")
  List<String> overrides = new ArrayList<>();

  @Option(names = "--json", description = "Print the summary, or the plan, as JSON.")
  boolean json;

  @Option(
      names = "--dry-run",
      description = "Check the recipe, and print its steps with their rollouts. Runs nothing.")
  boolean dryRun;

  @Mixin RefreshFlag refresh = new RefreshFlag();

  /** Whether the command starts from the sources. */
  abstract boolean curates();

  @Override
  public final void run(CommandContext context) {
    Path file = Path.of(recipe);
    ConfigObject resolved = RecipeFile.read(file, overrides);
    Location folder =
        Location.of(requireNonNullElse(out, "runs/" + MoreFiles.getNameWithoutExtension(file)));
    Run run = new Run(resolved, folder, context.cluster(folder, refresh));
    if (dryRun) {
      DryRunReport plan = run.plan(curates());
      context.out.print(json ? plan.json() + "\n" : plan.text());
    } else {
      RunSummary summary = run.run(curates());
      context.out.print(json ? summary.json() + "\n" : summary.text());
    }
  }

  @Command(name = "run", description = "Run all of a recipe's steps. A rerun skips finished ones.")
  static final class RunCommand extends RecipeCommand {
    @Override
    boolean curates() {
      return true;
    }
  }

  @Command(
      name = "train",
      description = "Run a recipe's warm-up and stages, on datasets that exist.")
  static final class TrainCommand extends RecipeCommand {
    @Override
    boolean curates() {
      return false;
    }
  }
}

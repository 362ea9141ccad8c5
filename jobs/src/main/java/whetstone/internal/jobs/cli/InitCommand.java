package whetstone.internal.jobs.cli;

import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import whetstone.internal.core.InputException;
import whetstone.internal.jobs.init.RecipeTemplate;
import whetstone.internal.jobs.recipe.RecipeInput;

@Command(name = "init", description = "Write a commented recipe for your own files.")
final class InitCommand implements Subcommand {
  @Parameters(
      paramLabel = "FILE",
      description = "A file, folder or glob of problems. With none, it writes a template.")
  List<String> sources = new ArrayList<>();

  @Option(
      names = "--benchmark",
      paramLabel = "FILE",
      description = "What training must not see. Repeat it for each.")
  List<String> benchmarks = new ArrayList<>();

  @Option(
      names = "--held-out",
      paramLabel = "FILE",
      description = "What to evaluate on. Default: a tenth of the problems, at most 100.")
  @Nullable String heldOut;

  @Option(
      names = "--model",
      paramLabel = "MODEL",
      description = "A folder, a hub name or NAME@URL. With none, the recipe only curates.")
  @Nullable String model;

  @Option(
      names = "--out",
      paramLabel = "RECIPE",
      description = "The file to write, which must be new. Default: recipe.conf.")
  String out = "recipe.conf";

  @Override
  public void run(CommandContext context) {
    Path file = Path.of(out).toAbsolutePath();
    if (out.contains("://")) {
      throw new InputException("A recipe is a local file. Name one with --out.");
    }
    if (Files.exists(file, LinkOption.NOFOLLOW_LINKS)) {
      throw new InputException(
          out + " exists, and init never overwrites. Name a new file with --out.");
    }
    RecipeTemplate starter =
        RecipeTemplate.of(sources, benchmarks, heldOut, model, context.console);
    try {
      MoreFiles.createParentDirectories(file);
      Files.writeString(file, starter.text(), StandardOpenOption.CREATE_NEW);
    } catch (IOException e) {
      throw new InputException(
          "%s cannot be written (%s). Name another file with --out.".formatted(out, e), e);
    }
    context.out.println(
        "Wrote " + out + (model == null ? ". With no --model, it only curates." : "."));
    if (!starter.blanks().isEmpty()) {
      context.out.println("Replace each \"%s\" in it:".formatted(RecipeInput.BLANK));
      starter.blanks().forEach(blank -> context.out.println("  " + blank));
    }
    String word = out.matches("[\\w./-]+") ? out : "'" + out.replace("'", "'\\''") + "'";
    context.out.println("Next: whetstone run " + word + " --dry-run");
  }
}

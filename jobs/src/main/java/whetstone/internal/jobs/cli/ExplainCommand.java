package whetstone.internal.jobs.cli;

import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import whetstone.internal.jobs.recipe.Pipeline;
import whetstone.internal.report.explain.Explanation;
import whetstone.internal.storage.fs.Location;

@Command(
    name = "explain",
    description = "Tell where a problem came from, and which step kept or dropped it, and why.")
final class ExplainCommand implements Subcommand {
  @Parameters(index = "0", paramLabel = "RUN", description = "A run folder or a dataset.")
  String folder = "";

  @Parameters(
      index = "1..*",
      arity = "1..*",
      paramLabel = "ID_OR_TEXT",
      description = "An id or its start, or any part of the problem's text.")
  List<String> words = List.of();

  @Option(names = "--json", description = "Print the story as JSON.")
  boolean json;

  @Override
  public void run(CommandContext context) {
    Explanation explanation =
        Explanation.of(Location.of(folder), Pipeline::describe, String.join(" ", words));
    context.out.print(json ? explanation.json() + "\n" : explanation.text());
  }
}

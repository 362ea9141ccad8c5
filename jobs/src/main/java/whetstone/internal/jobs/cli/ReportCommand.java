package whetstone.internal.jobs.cli;

import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;
import whetstone.internal.jobs.recipe.Pipeline;
import whetstone.internal.report.html.Report;
import whetstone.internal.storage.fs.Location;

@Command(
    name = "report",
    description = "Write a run's or a dataset's report.html, which opens offline.",
    footer = {"", "Example:", "  whetstone report runs/quickstart"})
final class ReportCommand implements Subcommand {
  @Parameters(
      paramLabel = "RUN_OR_DATASET",
      description = "The folder; the report is written there.")
  String folder = "";

  @Override
  public void run(CommandContext context) {
    context.out.println(Report.write(Location.of(folder), Pipeline::describe));
  }
}

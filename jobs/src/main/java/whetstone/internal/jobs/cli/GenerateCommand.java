package whetstone.internal.jobs.cli;

import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Json;
import whetstone.internal.curation.tasks.TaskGenerator;

@Command(name = "generate", description = "Print generated problems as JSON lines.")
final class GenerateCommand implements Subcommand {
  @Parameters(paramLabel = "TASK", description = "arithmetic, deduction or lists.")
  String task = "";

  @Option(
      names = "--count",
      required = true,
      paramLabel = "N",
      description = "How many different problems.")
  int count;

  @Option(names = "--seed", paramLabel = "S", description = "Default: 0.")
  long seed;

  @Override
  public void run(CommandContext context) {
    if (count < 0) {
      throw new InputException("--count cannot be negative.");
    }
    TaskGenerator.named(task)
        .generate(count, seed)
        .forEach(problem -> context.out.println(Json.tree(problem)));
  }
}

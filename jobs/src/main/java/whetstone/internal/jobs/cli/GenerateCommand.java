package whetstone.internal.jobs.cli;

import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import whetstone.internal.curation.InputException;
import whetstone.internal.curation.Json;
import whetstone.internal.verify.tasks.Task;

@Command(name = "generate", description = "Print generated problems as JSON lines.")
final class GenerateCommand implements Action {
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
  public void run(Session session) {
    if (count < 0) {
      throw new InputException("--count cannot be negative.");
    }
    Task.named(task)
        .generate(count, seed)
        .forEach(problem -> session.out.println(Json.tree(problem)));
  }
}

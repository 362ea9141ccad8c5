package whetstone.internal.jobs.cli;

import picocli.CommandLine.Command;

@Command(name = "explain")
final class ExplainCommand implements Action {
  @Override
  public void run(Session session) {
    throw new UnsupportedOperationException();
  }
}

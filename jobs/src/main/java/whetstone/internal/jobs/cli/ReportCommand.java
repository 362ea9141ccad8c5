package whetstone.internal.jobs.cli;

import picocli.CommandLine.Command;

@Command(name = "report")
final class ReportCommand implements Action {
  @Override
  public void run(Session session) {
    throw new UnsupportedOperationException();
  }
}

package whetstone.internal.jobs.cli;

import picocli.CommandLine.Command;

@Command(name = "export")
final class ExportCommand implements Action {
  @Override
  public void run(Session session) {
    throw new UnsupportedOperationException();
  }
}

package whetstone.internal.jobs.cli;

import picocli.CommandLine.Command;

@Command(name = "init")
final class InitCommand implements Action {
  @Override
  public void run(Session session) {
    throw new UnsupportedOperationException();
  }
}

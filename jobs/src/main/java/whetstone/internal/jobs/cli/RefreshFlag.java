package whetstone.internal.jobs.cli;

import picocli.CommandLine.Option;

/** The flag of every command that skips finished steps. */
final class RefreshFlag {
  @Option(
      names = "--refresh",
      description = "Also redo steps that an older revision of their algorithm or verifier made.")
  boolean refresh;
}

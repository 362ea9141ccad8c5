package whetstone.internal.jobs.cli;

import java.io.IOException;

/** A command, with its flags already parsed into its fields. */
interface Subcommand {
  void run(CommandContext context) throws IOException;
}

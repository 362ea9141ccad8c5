package whetstone.internal.jobs.cli;

import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** What {@code estimate} and {@code eval} both take, beside their recipe keys. */
final class RolloutFlags {
  static final String MODEL =
      "A model's or an adapter's folder, a hub name (OWNER/NAME[@REVISION]), or NAME@URL for a server.";

  @Parameters(paramLabel = "DATASET")
  String dataset = "";

  @Option(names = "--seed", paramLabel = "N", description = "The seed of the rollouts. Default: 0.")
  long seed;

  @Mixin VerifierFlags verifiers = new VerifierFlags();
}

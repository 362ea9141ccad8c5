package whetstone.internal.jobs.cli;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** What {@code estimate} and {@code eval} both take. */
final class RolloutFlags {
  static final String MODEL =
      "A model's or an adapter's folder, a hub name (OWNER/NAME[@REVISION]), or NAME@URL for a server.";

  @Parameters(paramLabel = "DATASET")
  String dataset = "";

  @Option(
      names = "--rollouts",
      paramLabel = "N",
      description = "Rollouts for each problem. Default: 8 for estimate, 4 for eval.")
  @Nullable String rollouts;

  @Option(
      names = "--max-tokens",
      paramLabel = "N",
      description = "The longest response. Default: 1024.")
  @Nullable String maxTokens;

  @Option(names = "--temperature", paramLabel = "T", description = "0 is greedy. Default: 1.")
  @Nullable String temperature;

  @Option(names = "--top-p", paramLabel = "P", description = "Default: 1.")
  @Nullable String topP;

  @Option(
      names = "--top-k",
      paramLabel = "K",
      description = "Draw from the K likeliest tokens. Default: all.")
  @Nullable String topK;

  @Option(
      names = "--stop",
      paramLabel = "TEXT",
      description = "End a response after this text. May be repeated.")
  List<String> stop = new ArrayList<>();

  @Option(names = "--seed", paramLabel = "S", description = "Default: 0.")
  long seed;

  @Mixin BackendFlags backend = new BackendFlags();

  @Mixin VerifierFlags verifiers = new VerifierFlags();
}

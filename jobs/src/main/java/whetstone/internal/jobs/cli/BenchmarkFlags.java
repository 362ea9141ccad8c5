package whetstone.internal.jobs.cli;

import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import whetstone.internal.curation.InputException;
import whetstone.internal.curation.Settings;
import whetstone.internal.curation.source.Source;
import whetstone.internal.curation.storage.Location;
import whetstone.internal.jobs.Console;
import whetstone.internal.jobs.decontam.Benchmarks;
import whetstone.internal.verify.Verifiers;

/** The flags that say how to read benchmarks. */
final class BenchmarkFlags {
  @Option(
      names = "--prompt-field",
      paramLabel = "F",
      description = "The prompt's field in the benchmark files.")
  @Nullable List<String> promptFields;

  @Option(
      names = "--answer-field",
      paramLabel = "F",
      description = "The answer's field in the benchmark files.")
  @Nullable String answerField;

  @Option(
      names = "--embedding-model",
      paramLabel = "MODEL",
      description = "A sentence encoder, for the second pass that finds rewordings.")
  @Nullable String embeddingModel;

  static Benchmarks read(List<String> names, Settings settings, Console console, Location out) {
    Benchmarks benchmarks = new Benchmarks(console);
    for (String name : names) {
      if (Location.of(name).equals(out)) {
        throw new InputException(
            out + " is a benchmark being read. Name another folder with --out.");
      }
      benchmarks.add(Source.of(Location.of(name), settings, Verifiers.names()));
    }
    return benchmarks;
  }
}

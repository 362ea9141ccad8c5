package whetstone.internal.jobs.cli;

import java.util.List;
import whetstone.internal.core.Console;
import whetstone.internal.core.InputException;
import whetstone.internal.core.KeySpec;
import whetstone.internal.core.Settings;
import whetstone.internal.curation.source.Source;
import whetstone.internal.jobs.spark.decontam.Benchmarks;
import whetstone.internal.storage.fs.Location;
import whetstone.internal.verify.Verifiers;

/** The flags that say how to read benchmarks. */
final class BenchmarkFlags {

  static final List<KeySpec> FIELDS =
      KeySpec.only(KeySpec.of(Source.class), "prompt-field", "answer-field");

  private BenchmarkFlags() {}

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

package whetstone.internal.jobs.cli;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;
import whetstone.internal.curation.Settings;

/** A command whose flags are a recipe's keys, so that the two are checked by the same code. */
abstract class Flags implements Action {
  @Option(names = "--json", description = "Print the summary as JSON.")
  boolean json;

  @Spec @Nullable CommandSpec spec;

  /** The flags that were given, by key, but for those that say where things go. */
  final Settings settings() {
    Map<String, Object> values = new HashMap<>();
    requireNonNull(spec)
        .commandLine()
        .getParseResult()
        .matchedOptions()
        .forEach(option -> values.put(option.longestName().substring(2), option.getValue()));
    values.keySet().removeAll(Set.of("json", "out"));
    return Settings.flags(values);
  }
}

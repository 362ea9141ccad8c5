package whetstone.internal.jobs.cli;

import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.dataset.Location;
import whetstone.internal.curation.source.Source;
import whetstone.internal.curation.source.SourceReader;
import whetstone.internal.jobs.Cluster;
import whetstone.internal.jobs.steps.Ingest;
import whetstone.internal.verify.Verifiers;

@Command(name = "ingest", description = "Read JSONL, JSON, CSV and Parquet files into one dataset.")
final class IngestCommand extends StepCommand {
  @Parameters(arity = "1..*", paramLabel = "FILE")
  List<String> files = List.of();

  @Option(
      names = "--domain",
      paramLabel = "D",
      description = "What samplers balance over. Default: each file's stem.")
  @Nullable String domain;

  @Option(
      names = "--verifier",
      paramLabel = "V",
      description = "math, label or a plug-in. Default: label for options and words, else math.")
  @Nullable String verifier;

  @Option(
      names = "--prompt-field",
      paramLabel = "F",
      description = "The prompt's field. Repeat it to join several.")
  @Nullable List<String> promptFields;

  @Option(
      names = "--answer-field",
      paramLabel = "F",
      description = "The answer's field; a.b is b within a.")
  @Nullable String answerField;

  @Option(
      names = "--solution-field",
      paramLabel = "F",
      description = "The reference solution's field.")
  @Nullable String solutionField;

  @Option(
      names = "--instruction",
      paramLabel = "TEXT",
      description = "How to answer. Default: the verifier's own.")
  @Nullable String instruction;

  @Override
  Dataset produce(Cluster cluster, Location folder) {
    List<SourceReader> readers =
        files.stream()
            .map(
                file ->
                    SourceReader.of(Source.of(Location.of(file), settings(), Verifiers.names())))
            .toList();
    return Ingest.run(cluster, readers, 0, folder);
  }
}

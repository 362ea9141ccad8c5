package whetstone.internal.jobs.cli;

import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.source.Source;
import whetstone.internal.curation.storage.Location;
import whetstone.internal.jobs.Cluster;
import whetstone.internal.jobs.steps.Ingest;
import whetstone.internal.verify.Verifiers;

@Command(
    name = "ingest",
    description = "Read JSONL, JSON, CSV, Parquet and Arrow files into one dataset.")
final class IngestCommand extends StepCommand {
  @Parameters(
      arity = "1..*",
      paramLabel = "FILE",
      description = "A file, a folder or a glob; also hf://datasets/OWNER/NAME/PATH.")
  List<String> files = List.of();

  @Option(
      names = "--domain",
      paramLabel = "D",
      description = "What samplers balance over. Default: each file's stem.")
  @Nullable String domain;

  @Option(
      names = "--verifier",
      paramLabel = "V",
      description = "math, label, code, constraints or a plug-in. Default: what suits the answer.")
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

  @Option(
      names = "--options-field",
      paramLabel = "F",
      description = "The field of a multiple-choice problem's options.")
  @Nullable String optionsField;

  @Option(
      names = "--first-option",
      paramLabel = "0|1",
      description = "The first option's number, where answers number them.")
  @Nullable String firstOption;

  @Option(
      names = "--domain-field",
      paramLabel = "F",
      description = "A field that holds each row's domain.")
  @Nullable String domainField;

  @Option(
      names = "--keep",
      split = ",",
      paramLabel = "RULE",
      description =
          "Switch a rule off: no_answer, unreadable_answer, needs_picture, proof, several_questions, too_long.")
  @Nullable List<String> keep;

  @Option(
      names = "--drop",
      split = ",",
      paramLabel = "RULE",
      description = "Switch a rule on: guessable, failed_audit.")
  @Nullable List<String> drop;

  @Option(
      names = "--max-prompt-chars",
      paramLabel = "N",
      description = "A longer prompt is too_long. Default: 32000.")
  @Nullable String maxPromptChars;

  @Mixin VerifierFlags verifiers = new VerifierFlags();

  @Override
  Dataset produce(Cluster cluster, Location folder) {
    List<Source> sources =
        files.stream()
            .map(file -> Source.of(Location.of(file), settings(), Verifiers.names()))
            .toList();
    return Ingest.run(cluster, sources, verifiers.scoring(), 0, folder);
  }
}

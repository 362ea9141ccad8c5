package whetstone.internal.jobs.cli;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import whetstone.internal.curation.Settings;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.storage.Location;
import whetstone.internal.curation.storage.OwnedFolder;
import whetstone.internal.jobs.export.Course;
import whetstone.internal.jobs.export.Export;
import whetstone.internal.jobs.export.Trainer;
import whetstone.internal.jobs.export.Validation;
import whetstone.internal.verify.FormatReward;

@Command(
    name = "export",
    description = "Write problems for verl or TRL, with a reward function and a dataset card.")
final class ExportCommand extends Flags {
  @Parameters(paramLabel = "RUN_OR_DATASET")
  String source = "";

  @Option(
      names = "--format",
      required = true,
      paramLabel = "verl|trl",
      description = "The trainer.")
  String format = "";

  @Option(
      names = "--out",
      required = true,
      paramLabel = "DIR",
      description = "The folder to write to.")
  String out = "";

  @Option(
      names = "--validation",
      paramLabel = "DATASET",
      description = "The problems to validate on. Default: a run's held-out ones, or else a split.")
  @Nullable String validation;

  @Option(
      names = "--validation-size",
      paramLabel = "N",
      description =
          "The size of the split; 0 for no validation file. Default: a twentieth, up to 500.")
  @Nullable String validationSize;

  @Option(names = "--seed", paramLabel = "S", description = "The split's seed. Default: 0.")
  @Nullable String seed;

  @Mixin VerifierFlags verifiers = new VerifierFlags();

  @Option(
      names = "--format-reward",
      paramLabel = "WEIGHT",
      description =
          "The share of the reward that any readable answer earns. Default: the run's, or 0.")
  @Nullable String formatReward;

  @Override
  public void run(Session session) {
    Settings flags = settings();
    Trainer trainer = flags.choice("format", Trainer.VERL);
    Integer size = validationSize == null ? null : flags.count("validation-size", 0);
    if (validation != null && size != null) {
      throw flags.wrong("validation-size", "cannot stand beside --validation.");
    }
    Location folder = Location.of(out);
    OwnedFolder.check(folder, Export.KIND);
    Course course =
        Course.open(
            Location.of(source),
            verifiers.scoring(),
            formatReward == null ? null : FormatReward.of(flags));
    Export export =
        new Export(
            course,
            validation == null
                ? Validation.of(course, size, flags.seed("seed", 0))
                : Validation.named(course, Dataset.open(Location.of(validation))),
            trainer,
            session.console);
    session.cluster(null).claim(folder, Export.KIND);
    export.write(folder);
    JsonNode summary = export.summary();
    summary
        .path("warnings")
        .forEach(warning -> session.console.note("Warning: " + warning.asText()));
    if (json) {
      session.out.println(summary);
      return;
    }
    for (var file : summary.path("files").properties()) {
      session.out.printf(
          Locale.ROOT,
          "%,9d problems in %s\n",
          file.getValue().asLong(),
          folder.resolve(file.getKey()));
    }
    session.out.println(
        "Train with the whetstone_reward.py beside each training file; its first lines say how.");
  }
}

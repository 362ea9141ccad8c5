package whetstone.internal.jobs.recipe;

import static java.util.Objects.requireNonNullElse;

import com.typesafe.config.ConfigObject;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import whetstone.internal.curation.InputException;
import whetstone.internal.curation.Settings;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.source.Source;
import whetstone.internal.curation.storage.Location;
import whetstone.internal.jobs.decontam.Decontam;
import whetstone.internal.jobs.dedupe.Dedupe;
import whetstone.internal.jobs.steps.Backend;
import whetstone.internal.jobs.steps.Evaluation;
import whetstone.internal.jobs.steps.Model;
import whetstone.internal.jobs.steps.SamplingKeys;
import whetstone.internal.jobs.steps.Split;
import whetstone.internal.model.files.ScratchModel;
import whetstone.internal.training.GrpoSettings;
import whetstone.internal.training.WarmUp;
import whetstone.internal.verify.Scoring;

/** A recipe with every key checked. docs/recipes.md describes them. */
final class Recipe {
  final Settings settings;
  final long seed;
  final Scoring scoring;
  final Backend backend;
  final List<Input> benchmarks;
  final List<Input> sources;
  final @Nullable Input heldOutFile;
  final @Nullable Split split;
  final Dedupe dedupe;
  final Decontam decontam;
  final @Nullable String model;
  final @Nullable ScratchModel scratch;
  final @Nullable WarmUp warmUp;
  final @Nullable Dataset warmUpDataset;
  final int warmUpLimit;
  final List<Stage> stages = new ArrayList<>();
  final Evaluation evaluation;
  final Settings generation;

  Recipe(ConfigObject root, Location out) {
    settings =
        new Settings(root)
            .allow(
                "seed",
                "model",
                "scratch-model",
                "sources",
                "benchmarks",
                "held-out",
                "dedupe",
                "decontam",
                "generation",
                "engine",
                "verifiers",
                "warm-up",
                "train",
                "stages",
                "eval");
    seed = settings.seed("seed", 0);
    scoring = Scoring.of(settings.block("verifiers"));
    backend = Backend.of(settings.block("engine").allow(Backend.KEYS));
    benchmarks = inputs("benchmarks", out, List.of());
    sources = inputs("sources", out, benchmarks);
    Settings heldOut = settings.block("held-out");
    split = heldOut.has("size") ? new Split(heldOut.allow("size").count("size", 1), seed) : null;
    heldOutFile =
        settings.has("held-out") && split == null
            ? Input.file(filled(heldOut).allow(Source.KEYS, "size", "path"))
            : null;
    dedupe = Dedupe.of(settings.block("dedupe").allow(Dedupe.KEYS));
    decontam = Decontam.of(settings.block("decontam").allow(Decontam.KEYS), backend);

    model = settings.optionalText("model");
    // A named model takes the place of a scratch one, so that --set model=… is enough to swap.
    ScratchModel described =
        settings.has("scratch-model") ? scratch(settings.block("scratch-model")) : null;
    scratch = model == null ? described : null;
    generation = settings.block("generation").allow(SamplingKeys.ALL);
    Settings warm = settings.block("warm-up").allow(WarmUp.KEYS, "dataset", "limit");
    warmUp = settings.has("warm-up") ? WarmUp.of(warm) : null;
    warmUpDataset = dataset(warm);
    warmUpLimit = warm.count("limit", 1, Integer.MAX_VALUE);
    settings.block("train").allow(GrpoSettings.KEYS);
    for (Settings stage : settings.blocks("stages")) {
      stages.add(Stage.of(stage, settings, scoring, stages, seed));
    }
    evaluation =
        Evaluation.of(
            settings.block("eval").allow(Evaluation.KEYS).over(generation), scoring, seed);
    if (!hasModel() && (warmUp != null || !stages.isEmpty())) {
      throw settings.wrong(
          "model", "is missing. Name the model to train, or describe a scratch-model.");
    }
  }

  boolean hasModel() {
    return model != null || scratch != null;
  }

  /** Refuses now what would fail only after hours of estimates: a model that cannot be trained. */
  void checkTrainers(Backend on) {
    String incoming = requireNonNullElse(model, "");
    if (warmUp != null) {
      Model.checkTrainable(incoming, on);
    }
    for (Stage stage : stages) {
      if (stage.training() != null || stage.probe() != null) {
        Model.checkTrainable(incoming, on);
      }
      if (stage.external() != null) {
        incoming = requireNonNullElse(stage.external().model(), "");
      }
    }
  }

  /** What {@code train} takes from an earlier run's folder; null where it needs or has none. */
  record Curated(@Nullable Dataset pool, @Nullable Dataset heldOut) {}

  Curated curatedIn(Location out) {
    if (warmUp == null && stages.isEmpty()) {
      throw settings.wrong("stages", "is missing, so there is nothing to train.");
    }
    Location pool = out.resolve(Curation.POOL);
    boolean needsPool =
        (warmUp != null && warmUpDataset == null)
            || stages.stream().anyMatch(stage -> stage.dataset() == null && stage.from() == null);
    if (needsPool && !pool.exists()) {
      throw new InputException(
          "%s does not exist. Give the warm-up and each stage a dataset, or use run to curate one."
              .formatted(pool));
    }
    Location heldOut = out.resolve(Curation.HELD_OUT);
    // Only the run's own pool is known to be free of its held-out problems.
    boolean onlyCurated =
        warmUpDataset == null && stages.stream().allMatch(stage -> stage.dataset() == null);
    return new Curated(
        needsPool ? Dataset.open(pool) : null,
        onlyCurated && heldOut.exists() ? Dataset.open(heldOut) : null);
  }

  /** The block's name, which will name a file or folder. */
  static String folderName(Settings block) {
    String name = block.text("name");
    if (!name.matches("[\\p{L}\\p{N}][\\p{L}\\p{N}_-]{0,63}")) {
      throw block.wrong(
          "name", "must be at most 64 letters, digits, - and _, not %s.".formatted(name));
    }
    return name;
  }

  static @Nullable Dataset dataset(Settings block) {
    return block.has("dataset") ? Dataset.open(Location.of(block.text("dataset"))) : null;
  }

  private List<Input> inputs(String key, Location out, List<Input> leaked) {
    List<Input> inputs = new ArrayList<>();
    for (Settings block : settings.blocks(key)) {
      Input input = Input.of(filled(block), out.resolve("inputs").resolve(key), seed, leaked);
      if (input.task() != null
          && inputs.stream()
              .anyMatch(other -> other.source().file().equals(input.source().file()))) {
        throw block.wrong("name", "must tell this generator from the earlier one.");
      }
      inputs.add(input);
    }
    return inputs;
  }

  /** Refuses a place that {@code init} has left for the user. */
  private static Settings filled(Settings input) {
    for (String key :
        List.of("path", "prompt-field", "answer-field", "solution-field", "first-option")) {
      if (input.texts(key).contains(Starter.BLANK)) {
        throw input.wrong(
            key,
            "is still \"%s\". The comment above it says what to write.".formatted(Starter.BLANK));
      }
    }
    return input;
  }

  private static ScratchModel scratch(Settings block) {
    block.allow("layers", "hidden", "intermediate", "heads", "context");
    int hidden = block.count("hidden", 2);
    int heads = block.count("heads", 1);
    if (hidden % (2L * heads) != 0) {
      throw block.wrong(
          "hidden",
          "must be a multiple of twice the heads, since rotary positions pair a head's channels.");
    }
    return new ScratchModel(
        block.count("layers", 1),
        hidden,
        block.count("intermediate", 1, 4 * hidden),
        heads,
        block.count("context", 2, 256));
  }
}

package whetstone.internal.jobs.recipe;

import static java.util.Objects.requireNonNull;

import com.google.common.math.LongMath;
import com.typesafe.config.ConfigObject;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.source.RowCount;
import whetstone.internal.curation.source.Source;
import whetstone.internal.curation.source.SourceFile;
import whetstone.internal.curation.storage.Location;
import whetstone.internal.curation.storage.OwnedFolder;
import whetstone.internal.jobs.Console;
import whetstone.internal.jobs.steps.Estimation;
import whetstone.internal.jobs.steps.Evaluation;
import whetstone.internal.jobs.steps.Select;
import whetstone.internal.jobs.steps.Split;
import whetstone.internal.model.Sampling;
import whetstone.internal.sampling.Selection;
import whetstone.internal.training.GrpoSettings;

/**
 * A dry run: takes the steps of a {@link Run} with counts in place of datasets. Whatever depends on
 * the rows or on the model is taken at its most costly, so a run never exceeds its plan.
 */
public final class Planning {
  private final Recipe recipe;
  private final Location out;
  private final Console console;
  private final List<Plan.Line> lines = new ArrayList<>();
  private final List<String> notes = new ArrayList<>();
  private final MemoryPlanning memory;

  /** What a later stage's {@code from} may name. */
  private final Map<String, Rows> starts = new HashMap<>();

  /** A dataset to be. {@code domains} is null if only its rows can tell them. */
  private record Rows(RowCount count, @Nullable Set<String> domains) {
    static Rows of(Dataset dataset) {
      return new Rows(RowCount.exactly(dataset.size()), dataset.manifest().domains().keySet());
    }

    long most() {
      return count.most();
    }

    Rows upTo(long limit) {
      return new Rows(RowCount.upTo(Math.min(most(), limit)), domains);
    }
  }

  public Planning(ConfigObject resolved, Location out, Console console) {
    this.recipe = new Recipe(resolved, out);
    this.out = out;
    this.console = console;
    this.memory = new MemoryPlanning(recipe);
  }

  /** The plan of {@link Run#whole}. */
  public Plan whole() {
    Curation.checkFiles(recipe, console);
    checkModels();
    Rows pool = ingest("ingest", recipe.sources);
    step("dedupe", pool, "");
    Rows heldOut = null;
    if (recipe.split != null) {
      int size = recipe.split.size();
      if (size >= pool.most()) {
        throw recipe
            .settings
            .block(Curation.HELD_OUT)
            .wrong(
                "size",
                "is %d, but the sources have at most %d problems. Lower it."
                    .formatted(size, pool.most()));
      }
      step("split", pool, "holds out %d, or more to keep a context whole".formatted(size));
      heldOut = pool.upTo(size - 1L + Split.LARGEST_GROUP);
      pool = pool.upTo(pool.most() - size);
    } else if (recipe.heldOutFile != null) {
      heldOut = ingest(Curation.HELD_OUT, List.of(recipe.heldOutFile));
    }
    step(Curation.POOL, pool, "");
    if (recipe.decontam.judgeModel() != null) {
      notes.add("The judge's replies in decontam are not counted.");
    }
    if (recipe.benchmarks.isEmpty() && heldOut == null) {
      notes.add("With no benchmarks and no held-out problems, nothing is checked for leaks.");
    }
    Rows curated = pool;
    return train(
        heldOut,
        (own, folder) -> {
          if (own == null) {
            return curated;
          }
          step(folder + "/" + Curation.POOL, Rows.of(own), "");
          return Rows.of(own).upTo(own.size());
        });
  }

  /** The plan of {@link Run#stages}. */
  public Plan stages() {
    Recipe.Curated curated = recipe.curatedIn(out);
    checkModels();
    return train(
        curated.heldOut() == null ? null : Rows.of(curated.heldOut()),
        (own, folder) -> Rows.of(own != null ? own : requireNonNull(curated.pool())));
  }

  private void checkModels() {
    if (!LocalModels.check(recipe)) {
      notes.add("Models on the hub or on a server have not been checked.");
    }
  }

  /** Returns the most that it keeps. */
  private Rows ingest(String folder, List<Input> inputs) {
    RowCount read = RowCount.exactly(0);
    long kept = 0;
    Set<String> domains = new TreeSet<>();
    for (Input input : inputs) {
      Source source = input.source();
      RowCount own = RowCount.exactly(input.generated().size());
      if (input.task() == null) {
        List<SourceFile> files = SourceFile.of(source, console::skipped);
        files.forEach(file -> domains.add(file.domain()));
        own = RowCounts.of(source, files, console);
      } else {
        domains.add(requireNonNull(source.name()));
      }
      read = read.plus(own);
      kept += source.sample() > 0 ? own.limit(source.sample()).most() : own.most();
    }
    boolean known = inputs.stream().allMatch(input -> input.source().domainField() == null);
    Rows rows = new Rows(read, known ? domains : null);
    step(folder, rows, "");
    return rows.upTo(kept);
  }

  /** Gives the problems that the step in {@code folder} starts from, given the dataset it names. */
  private interface Pools {
    Rows of(@Nullable Dataset named, String folder);
  }

  private Plan train(@Nullable Rows heldOut, Pools pools) {
    if (recipe.warmUp != null) {
      step(
          "warm-up",
          pools.of(recipe.warmUpDataset, "warm-up").upTo(recipe.warmUpLimit),
          "%d supervised steps".formatted(recipe.warmUp.steps()));
      memory.warmUp(recipe.warmUp);
    }
    evaluate("eval/before", heldOut);
    for (Stage stage : recipe.stages) {
      String folder = "stages/" + stage.name();
      Rows start =
          stage.from() != null
              ? requireNonNull(starts.get(stage.from()))
              : pools.of(stage.dataset(), folder);
      Rows problems = narrow(stage, folder, start);
      starts.put(stage.name(), problems);
      if (stage.training() != null) {
        grpo(folder, stage.training(), problems, heldOut);
      } else {
        boolean waits = requireNonNull(stage.external()).model() == null;
        step(folder + "/export", problems, waits ? "the run stops here, for you to train" : "");
        notes.add("The training of external stages is not counted.");
        memory.follow(stage.external().model());
      }
    }
    evaluate("eval/after", heldOut);
    if (OwnedFolder.isOurs(out)) {
      notes.add("Steps that %s holds already are counted, though a run skips them.".formatted(out));
    }
    notes.addAll(memory.notes());
    return new Plan(List.copyOf(lines), memory.lines(), notes.stream().distinct().toList());
  }

  /** Samples, estimates and selects, as {@link Stages} does. */
  private Rows narrow(Stage stage, String folder, Rows start) {
    Rows problems = start;
    if (stage.limit() > 0) {
      step(folder + "/sample", problems, "");
      problems = new Rows(problems.count().limit(stage.limit()), problems.domains());
    }
    if (stage.estimation() != null) {
      estimate(folder + "/estimate", stage.estimation(), problems);
      starts.put(stage.name() + Stage.ESTIMATE, problems);
    }
    Probe probe = stage.probe();
    int number = 0;
    for (Stage.Narrowing narrowing : stage.narrowings()) {
      number++;
      if (narrowing.again() != null) {
        estimate(folder + "/estimate-" + number, narrowing.again(), problems);
      }
      Select select = narrowing.select();
      if (probe != null && select.lacksHistory() && problems.most() > 0) {
        grpo(folder + "/probe", probe.training(problems.most()), problems, null);
        probe = null;
      }
      String name = number == stage.narrowings().size() ? "/dataset" : "/select-" + number;
      step(folder + name, problems, select.method());
      problems = problems.upTo(mostKept(select.selection(), problems));
    }
    return problems;
  }

  private static long mostKept(Selection selection, Rows problems) {
    long size = problems.most();
    Set<String> domains = problems.domains();
    if (domains != null && size > 0) {
      selection.check(domains);
    }
    if (!selection.ranks()) {
      return size;
    }
    if (selection.cutsEachDomain()) {
      return domains == null
          ? size
          : domains.stream().mapToLong(domain -> selection.cut(domain, size, size).to()).sum();
    }
    Selection.Cut cut = selection.cut("", size, size);
    // With both ends rounded, fewer problems can give a part that has one more.
    return cut.to() - cut.from() + (cut.from() > 0 ? 1 : 0);
  }

  private void estimate(String folder, Estimation estimation, Rows problems) {
    int each = estimation.budget() > 0 ? estimation.budget() : estimation.rollouts();
    String how = estimation.band() == null ? "%d each" : "%d each, less what the band saves";
    generate(
        folder, "", problems, estimation.sampling(), how.formatted(each), problems.most(), each);
    memory.generate(folder, problems.most(), each, estimation.sampling());
    if (estimation.strong() != null) {
      int strong = estimation.strong().rollouts();
      generate(
          folder,
          "strong model",
          problems.upTo(problems.most()),
          estimation.sampling(),
          "%d for each unsolved".formatted(strong),
          problems.most(),
          strong);
    }
  }

  private void grpo(String folder, GrpoSettings settings, Rows problems, @Nullable Rows heldOut) {
    memory.grpo(folder, settings);
    Sampling sampling = settings.sampling();
    int group = settings.rollouts();
    int batch = settings.problemsPerStep();
    if (settings.warmUpGroups() > 0) {
      Rows measured = new Rows(problems.count().limit(settings.warmUpGroups()), null);
      generate(
          folder, "warm-up groups", measured, sampling, group + " each", measured.most(), group);
    }
    Rows left = problems;
    int number = 0;
    for (GrpoSettings.Phase phase : settings.phases()) {
      left = ++number == 1 ? left : left.upTo(phase.hardest());
      generate(
          folder,
          number == 1 ? "" : "phase " + number,
          left,
          sampling,
          "%d steps of %d groups of %d".formatted(phase.steps(), batch, group),
          phase.steps(),
          batch,
          group);
    }
    if (settings.refill() > 0) {
      generate(
          folder,
          "refills",
          problems,
          sampling,
          "%d for each step".formatted(settings.refill()),
          settings.steps(),
          settings.refill(),
          batch,
          group);
    }
    if (settings.evalEvery() > 0 && heldOut != null) {
      // Before the first step, and after every so many and the last.
      int times = 2 + (settings.steps() - 1) / settings.evalEvery();
      Evaluation eval = recipe.evaluation;
      generate(
          folder,
          "eval-every",
          heldOut,
          eval.sampling(),
          "%d each, %d times".formatted(eval.rollouts(), times),
          heldOut.most(),
          eval.rollouts(),
          times);
    }
  }

  private void evaluate(String folder, @Nullable Rows heldOut) {
    Evaluation eval = recipe.evaluation;
    if (heldOut != null && recipe.hasModel()) {
      memory.generate(folder, heldOut.most(), eval.rollouts() + 1, eval.sampling());
      generate(
          folder,
          "",
          heldOut,
          eval.sampling(),
          "%d each, and a greedy one".formatted(eval.rollouts()),
          heldOut.most(),
          eval.rollouts() + 1L);
    }
  }

  private void step(String folder, Rows problems, String how) {
    lines.add(new Plan.Line(folder, "", problems.count(), 0, 0, how));
  }

  /** The rollouts are the product of {@code factors}. */
  private void generate(
      String folder, String part, Rows problems, Sampling sampling, String how, long... factors) {
    long rollouts = Arrays.stream(factors).reduce(1, LongMath::saturatedMultiply);
    lines.add(new Plan.Line(folder, part, problems.count(), rollouts, sampling.maxTokens(), how));
  }
}

package whetstone.internal.jobs.recipe;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import whetstone.internal.curation.Hashes;
import whetstone.internal.curation.InputException;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.storage.Location;
import whetstone.internal.curation.storage.OwnedFolder;
import whetstone.internal.jobs.Cluster;
import whetstone.internal.jobs.steps.Estimation;
import whetstone.internal.jobs.steps.History;
import whetstone.internal.jobs.steps.Model;
import whetstone.internal.jobs.steps.Sample;
import whetstone.internal.jobs.steps.Select;
import whetstone.internal.sampling.Band;
import whetstone.internal.training.Journal;

/** A recipe's stages. Each is measured and selected with the checkpoint of the one before. */
final class Stages {
  private final Recipe recipe;
  private final Cluster cluster;
  private final Location out;
  private final Summary summary;
  private final Training.Pools pools;
  private final Training training;
  private final @Nullable Dataset heldOut;

  /** What a later stage's {@code from} may name. */
  private final Map<String, Dataset> starts = new HashMap<>();

  private final List<Training.Trained> trained = new ArrayList<>();

  Stages(
      Recipe recipe,
      Cluster cluster,
      Location out,
      Summary summary,
      Training.Pools pools,
      Training training,
      @Nullable Dataset heldOut) {
    this.recipe = recipe;
    this.cluster = cluster;
    this.out = out;
    this.summary = summary;
    this.pools = pools;
    this.training = training;
    this.heldOut = heldOut;
  }

  /** The model that the stage ends with; null if the run must wait for the user to train it. */
  @Nullable Model run(Stage stage, Model model) {
    Location folder = out.resolve("stages").resolve(stage.name());
    OwnedFolder.claim(folder, "stage");
    Dataset problems = problems(stage, model, folder);
    starts.put(stage.name(), problems);
    External external = stage.external();
    if (problems.size() == 0 && (external == null || external.model() == null)) {
      summary.warn(
          "The stage %s has no problems left, so it trained nothing. The funnel says why."
              .formatted(stage.name()));
      training.withdraw(folder);
      return model;
    }
    Training.Trained result;
    if (external != null) {
      result = external.run(recipe, cluster.console(), summary, folder, problems, model);
      if (result == null) {
        return null;
      }
    } else {
      result =
          training.grpo(
              folder,
              requireNonNull(stage.training()),
              stage.seed(),
              problems,
              model,
              List.copyOf(trained),
              heldOut);
      summary.spent("training", Journal.tokens(folder));
    }
    trained.add(result);
    return result.model();
  }

  /** Samples, estimates and selects, as far as the stage asks. */
  private Dataset problems(Stage stage, Model model, Location folder) {
    Dataset start =
        stage.from() != null
            ? requireNonNull(starts.get(stage.from()))
            : pools.of(stage.dataset(), folder);
    stage.narrowings().forEach(narrowing -> narrowing.select().check(start));
    Dataset problems = start;
    if (stage.limit() > 0) {
      problems =
          summary.count(
              new Sample(stage.limit(), false, stage.seed())
                  .run(cluster, problems, folder.resolve("sample")));
    }
    if (stage.estimation() != null) {
      problems = estimate(stage, stage.estimation(), problems, model, folder.resolve("estimate"));
      starts.put(stage.name() + Stage.ESTIMATE, problems);
    }
    History history = null;
    int number = 0;
    for (Stage.Narrowing narrowing : stage.narrowings()) {
      number++;
      if (narrowing.again() != null) {
        problems =
            estimate(
                stage, narrowing.again(), problems, model, folder.resolve("estimate-" + number));
      }
      Select select = narrowing.select();
      if (select.lacksHistory()) {
        if (problems.size() == 0) {
          break;
        }
        history = history != null ? history : history(stage, problems, model, folder);
        select = select.withHistory(history);
      }
      String name = number == stage.narrowings().size() ? "dataset" : "select-" + number;
      boolean narrowed = stage.from() != null || problems.size() < start.size();
      problems = summary.count(select.run(cluster, problems, narrowed, folder.resolve(name)));
    }
    return problems;
  }

  private Dataset estimate(
      Stage stage, Estimation estimation, Dataset problems, Model model, Location folder) {
    Dataset measured = summary.count(estimation.run(cluster, problems, model, folder));
    Band band =
        stage.narrowings().stream()
            .map(narrowing -> narrowing.select().selection().cutsBy())
            .filter(Objects::nonNull)
            .findFirst()
            .orElse(estimation.band());
    Estimation.warnings(measured, band).forEach(summary::warn);
    JsonNode tokens = measured.manifest().findings().path("tokens");
    if (tokens.isMissingNode()) {
      summary.warn(
          "%s is from a release that counted no tokens, so the totals lack it.".formatted(folder));
    }
    summary.spent("estimates", tokens.asLong());
    return measured;
  }

  /** That of the stage's probe, or else of the last stage that trained. */
  private History history(Stage stage, Dataset problems, Model model, Location stageFolder) {
    Probe probe = stage.probe();
    if (probe == null) {
      Location last = trained.isEmpty() ? null : trained.get(trained.size() - 1).history();
      if (last == null || last.size() == 0) {
        throw new InputException(
            "The stage %s selects by reward history, but no stage before it left one."
                .formatted(stage.name()));
      }
      return History.ours(last, 0);
    }
    Location folder = stageFolder.resolve("probe");
    OwnedFolder.claim(folder, "stage");
    Training.Trained probed =
        training.grpo(
            folder,
            probe.training(problems.size()),
            Hashes.seed(stage.seed(), "probe"),
            problems,
            model,
            List.of(),
            null);
    summary.spent("probes", Journal.tokens(folder));
    // Its last batch may run over into another epoch.
    return History.ours(probed.history(), probe.epochs());
  }
}

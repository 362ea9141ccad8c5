package whetstone.internal.jobs.decontam;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.util.CollectionAccumulator;
import org.jspecify.annotations.Nullable;
import whetstone.internal.curation.Hashes;
import whetstone.internal.curation.Json;
import whetstone.internal.curation.Problem;
import whetstone.internal.curation.Row;
import whetstone.internal.curation.Settings;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.dataset.Step;
import whetstone.internal.curation.storage.Location;
import whetstone.internal.curation.storage.OwnedFolder;
import whetstone.internal.decontam.Item;
import whetstone.internal.jobs.Cluster;
import whetstone.internal.jobs.Console;
import whetstone.internal.jobs.steps.Backend;
import whetstone.internal.jobs.steps.Model;

/**
 * The step, and its settings.
 *
 * @param threshold the share of an item that a problem must cover
 * @param backend how the judge is run
 * @param opened the models, once checked, since opening one reads all of its weights
 */
public record Decontam(
    double threshold,
    boolean keepSiblings,
    @Nullable String embeddingModel,
    double similarity,
    @Nullable String judgeModel,
    @JsonIgnore Backend backend,
    @JsonIgnore AtomicReference<@Nullable SecondPass> opened)
    implements Serializable {
  public static final List<String> KEYS =
      List.of("threshold", "keep-siblings", "embedding-model", "similarity", "judge-model");

  /** The default share of an item that makes a leak. */
  public static final double THRESHOLD = 0.8;

  private static final int VERSION = 2;

  public static Decontam of(Settings settings, Backend backend) {
    for (String key : List.of("similarity", "judge-model")) {
      if (settings.has(key) && !settings.has("embedding-model")) {
        throw settings.wrong(key, "is for the second pass, which needs an embedding-model.");
      }
    }
    return new Decontam(
        settings.positive("threshold", 1, THRESHOLD),
        settings.flag("keep-siblings"),
        settings.optionalText("embedding-model"),
        settings.positive("similarity", 1, 0.8),
        settings.optionalText("judge-model"),
        backend,
        new AtomicReference<>());
  }

  /** Refuses models that cannot be had or run. */
  public void check(Console console) {
    secondPass(console);
  }

  private @Nullable SecondPass secondPass(Console console) {
    if (embeddingModel != null && opened.get() == null) {
      opened.set(
          new SecondPass(
              Model.encoder(embeddingModel, console),
              similarity,
              judgeModel == null ? null : Model.open(judgeModel, backend, console)));
    }
    return opened.get();
  }

  public Dataset run(Cluster cluster, Dataset input, Benchmarks benchmarks, Location out) {
    OwnedFolder.check(out, "decontam");
    SecondPass secondPass = secondPass(cluster.console());
    List<Item> items = benchmarks.items();
    List<String> inputs =
        new ArrayList<>(List.of(input.fingerprint(), Hashes.hex(Json.tree(items))));
    if (secondPass != null) {
      Stream.of(secondPass.encoder(), secondPass.judge())
          .filter(Objects::nonNull)
          .forEach(model -> inputs.add(model.fingerprint()));
    }
    ObjectNode settings = (ObjectNode) Json.tree(this);
    if (judgeModel != null) {
      // Where a server listens is no part of the step.
      settings.put("judge_model", judgeModel.replaceFirst("(?is)@https?://.*", ""));
    }
    return cluster.produce(
        out,
        new Step("decontam", VERSION, settings, inputs),
        input,
        job -> {
          JavaRDD<Problem> problems = job.read(input, 1).byPlace().values();
          if (items.isEmpty()) {
            return problems.map(Row::kept);
          }
          Broadcast<Scanner> scanner =
              job.spark()
                  .broadcast(
                      new Scanner(
                          benchmarks.index(secondPass == null ? null : secondPass.encoder()),
                          this,
                          secondPass));
          CollectionAccumulator<Scanner.Hit> hits = job.spark().sc().collectionAccumulator();
          job.findings(() -> shares(items, Set.copyOf(hits.value())));
          return problems.mapPartitions(part -> scanner.value().scan(part, hits));
        });
  }

  /** For each benchmark, how many of its items had leaked, and how many more had only siblings. */
  private static ObjectNode shares(List<Item> items, Set<Scanner.Hit> hits) {
    ObjectNode findings = Json.object();
    for (int number = 0; number < items.size(); number++) {
      ObjectNode counts =
          findings
              .withObjectProperty("benchmarks")
              .withObjectProperty(items.get(number).benchmark());
      boolean leaked = hits.contains(new Scanner.Hit(number, false));
      boolean sibling = !leaked && hits.contains(new Scanner.Hit(number, true));
      counts.put("items", counts.path("items").asInt() + 1);
      counts.put("leaked", counts.path("leaked").asInt() + (leaked ? 1 : 0));
      counts.put("share", counts.path("leaked").asDouble() / counts.path("items").asDouble());
      counts.put("with_siblings", counts.path("with_siblings").asInt() + (sibling ? 1 : 0));
    }
    return findings;
  }
}

package whetstone.internal.jobs.spark.ingest;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Iterables;
import com.google.common.collect.Iterators;
import com.google.common.collect.Streams;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.util.CollectionAccumulator;
import org.apache.spark.util.LongAccumulator;
import scala.Tuple2;
import whetstone.internal.core.Console;
import whetstone.internal.core.Drop;
import whetstone.internal.core.Hashes;
import whetstone.internal.core.Json;
import whetstone.internal.core.Row;
import whetstone.internal.curation.source.AnswerChecks;
import whetstone.internal.curation.source.FileSplit;
import whetstone.internal.curation.source.ParseErrors;
import whetstone.internal.curation.source.QualityRule;
import whetstone.internal.curation.source.ReferenceReport;
import whetstone.internal.curation.source.Source;
import whetstone.internal.curation.source.SourceFile;
import whetstone.internal.jobs.spark.runtime.Cluster;
import whetstone.internal.jobs.spark.runtime.SparkJob;
import whetstone.internal.storage.dataset.Dataset;
import whetstone.internal.storage.dataset.StepSpec;
import whetstone.internal.storage.fs.Location;
import whetstone.internal.storage.hub.HubAddress;
import whetstone.internal.verify.Scoring;

/**
 * Reads users' files into one dataset, with a task for each file or each split of a large JSONL
 * file.
 */
public final class IngestJob {
  private static final int VERSION = 2;
  private static final int MAX_SOURCES_WARNED_OF = 10;

  private IngestJob() {}

  /**
   * The part of a file that one task reads.
   *
   * @param source the number of its source
   * @param input the number of its file among all, and {@code indexInSource} among its source's
   */
  private record IngestTask(
      int source, int input, int indexInSource, SourceFile file, FileSplit split)
      implements Serializable {
    IngestTask after(long lines) {
      return new IngestTask(source, input, indexInSource, file, split.after(lines));
    }

    Iterator<Row> rows(Scoring scoring, LongConsumer bytesRead, Consumer<TaskResult> finished) {
      AnswerChecks checks = new AnswerChecks(file, scoring);
      return Iterators.transform(
          file.rows(
              input,
              split,
              bytesRead,
              errors -> finished.accept(new TaskResult(errors, checks.reports()))),
          checks::apply);
    }

    long rank(Row row, long seed) {
      return Hashes.seed(
          seed,
          "source sample",
          row.problem().id(),
          ((long) indexInSource << 40) + row.problem().origin().position());
    }
  }

  /** What a task reports after its last row. */
  private record TaskResult(ParseErrors errors, SortedMap<String, ReferenceReport> references)
      implements Serializable {}

  /** Checks the sources, and then reads them. */
  public static Dataset run(
      Cluster cluster, List<Source> sources, Scoring options, long seed, Location out) {
    // Only an audit depends on the verifiers' options, so otherwise they stay out of the key.
    Scoring scoring =
        sources.stream().anyMatch(source -> source.quality().applies(QualityRule.FAILED_AUDIT))
            ? options
            : Scoring.DEFAULT;
    List<List<SourceFile>> files =
        sources.stream().map(source -> SourceFile.of(source, cluster.console()::skipped)).toList();
    List<Location> locations = files.stream().flatMap(List::stream).map(SourceFile::file).toList();
    ObjectNode settings = Json.object();
    for (List<SourceFile> own : files) {
      ObjectNode source = own.get(0).source().settings();
      ArrayNode names = source.withArrayProperty("files");
      own.forEach(file -> names.addObject().put("name", file.name()).put("domain", file.domain()));
      settings.withArrayProperty("sources").add(source);
    }
    if (sources.stream().anyMatch(source -> source.sample() > 0)) {
      settings.put("seed", seed);
    }
    settings.put("verifiers", scoring.fingerprint());
    if (!scoring.options().isEmpty()) {
      settings.set("scoring", Json.tree(scoring));
    }
    StepSpec step =
        new StepSpec(
            "ingest",
            VERSION,
            settings,
            locations.parallelStream().map(Location::checksum).toList());
    Dataset dataset =
        cluster.produce(
            out,
            step,
            locations.stream().mapToLong(Location::size).sum(),
            "bytes",
            job -> {
              Streams.forEachPair(
                  locations.stream(),
                  step.inputs().stream(),
                  (location, sum) -> job.requireFile(location, () -> sum));
              return rows(job, tasks(job, files), scoring, seed);
            });
    warnOfReferences(dataset, cluster.console());
    return dataset;
  }

  /** Warns of the sources with the most references that failed their check. */
  private static void warnOfReferences(Dataset dataset, Console console) {
    List<Map.Entry<String, JsonNode>> failing =
        dataset
            .manifest()
            .findings()
            .path("references")
            .propertyStream()
            .filter(source -> source.getValue().path("failed").asLong() > 0)
            .sorted(Comparator.comparingLong(source -> -source.getValue().path("failed").asLong()))
            .toList();
    for (Map.Entry<String, JsonNode> source : Iterables.limit(failing, MAX_SOURCES_WARNED_OF)) {
      ReferenceReport report = Json.MAPPER.convertValue(source.getValue(), ReferenceReport.class);
      console.note("Warning: " + String.join("\n", report.describe(source.getKey())));
    }
    if (failing.size() > MAX_SOURCES_WARNED_OF) {
      console.note(
          "References fail in %d more sources, which manifest.json lists under findings.references."
              .formatted(failing.size() - MAX_SOURCES_WARNED_OF));
    }
  }

  private static List<IngestTask> tasks(SparkJob job, List<List<SourceFile>> files) {
    long bytes = job.spark().getConf().getSizeAsBytes("spark.files.maxPartitionBytes", "128m");
    List<IngestTask> tasks = new ArrayList<>();
    int input = 0;
    for (int source = 0; source < files.size(); source++) {
      for (int indexInSource = 0;
          indexInSource < files.get(source).size();
          indexInSource++, input++) {
        SourceFile file = files.get(source).get(indexInSource);
        for (FileSplit split : FileSplit.cut(file.file(), bytes)) {
          tasks.add(new IngestTask(source, input, indexInSource, file, split));
        }
      }
    }
    // A row's position is its line, so each part must know how many lines lie before it.
    List<Integer> later =
        IntStream.range(0, tasks.size())
            .filter(index -> tasks.get(index).split().start() > 0)
            .boxed()
            .toList();
    if (!later.isEmpty()) {
      List<FileSplit> earlier = later.stream().map(index -> tasks.get(index - 1).split()).toList();
      Iterator<Long> counts =
          job.parallelize(earlier).map(FileSplit::countLines).collect().iterator();
      for (int index : later) {
        long linesBefore = tasks.get(index - 1).split().linesBefore() + counts.next();
        tasks.set(index, tasks.get(index).after(linesBefore));
      }
    }
    return tasks;
  }

  private static JavaRDD<Row> rows(
      SparkJob job, List<IngestTask> tasks, Scoring scoring, long seed) {
    Map<Integer, Long> cutoffs = new HashMap<>();
    tasks.stream()
        .filter(task -> task.file().source().sample() > 0)
        .collect(Collectors.groupingBy(IngestTask::source))
        .forEach((source, own) -> cutoffs.put(source, cutoff(job, own, scoring, seed)));
    LongAccumulator meter = job.progressCounter();
    CollectionAccumulator<Tuple2<Integer, TaskResult>> results =
        job.spark().sc().collectionAccumulator();
    job.findings(
        () -> {
          // A task that was run twice reports twice.
          SortedMap<Integer, TaskResult> byTask = new TreeMap<>();
          results.value().forEach(result -> byTask.put(result._1(), result._2()));
          check(tasks, byTask);
          SortedMap<String, ReferenceReport> references = new TreeMap<>();
          for (TaskResult result : byTask.values()) {
            result
                .references()
                .forEach(
                    (source, report) -> references.merge(source, report, ReferenceReport::plus));
          }
          return commits(tasks).set("references", Json.tree(references));
        });
    return job.parallelize(tasks)
        .flatMap(
            task -> {
              Long cutoff = cutoffs.get(task.source());
              Drop unsampled =
                  new Drop(
                      "not_sampled", Json.object().put("sample", task.file().source().sample()));
              return Iterators.transform(
                  task.rows(
                      scoring,
                      meter::setValue,
                      result -> results.add(new Tuple2<>(TaskContext.getPartitionId(), result))),
                  row ->
                      cutoff != null && row.drop() == null && task.rank(row, seed) > cutoff
                          ? new Row(row.problem(), unsampled)
                          : row);
            });
  }

  /** The highest rank in a source's sample, which takes a pass over its files. */
  private static long cutoff(SparkJob job, List<IngestTask> own, Scoring scoring, long seed) {
    return job
        .parallelize(own)
        .flatMap(
            task ->
                Iterators.transform(
                    Iterators.filter(
                        task.rows(scoring, bytes -> {}, result -> {}), row -> row.drop() == null),
                    row -> task.rank(row, seed)))
        .takeOrdered(own.get(0).file().source().sample())
        .stream()
        .max(Comparator.naturalOrder())
        .orElse(Long.MAX_VALUE);
  }

  /** Fails the step if a file was mostly broken. */
  private static void check(List<IngestTask> tasks, SortedMap<Integer, TaskResult> byTask) {
    Map<Location, ParseErrors> byFile = new LinkedHashMap<>();
    byTask.forEach(
        (task, result) ->
            byFile.merge(tasks.get(task).file().file(), result.errors(), ParseErrors::plus));
    byFile.forEach((file, errors) -> errors.check(file));
  }

  /** Records the commit of each hub file. The step's key uses their content instead. */
  private static ObjectNode commits(List<IngestTask> tasks) {
    ObjectNode findings = Json.object();
    for (IngestTask task : tasks) {
      if (HubAddress.matches(task.split().file())) {
        findings
            .withObjectProperty("commits")
            .put(task.file().name(), HubAddress.of(task.split().file()).commit());
      }
    }
    return findings;
  }
}

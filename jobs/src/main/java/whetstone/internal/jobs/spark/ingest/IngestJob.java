package whetstone.internal.jobs.spark.ingest;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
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
import whetstone.internal.core.Drop;
import whetstone.internal.core.Hashes;
import whetstone.internal.core.Json;
import whetstone.internal.core.Row;
import whetstone.internal.curation.source.FileSplit;
import whetstone.internal.curation.source.ParseErrors;
import whetstone.internal.curation.source.QualityRule;
import whetstone.internal.curation.source.Source;
import whetstone.internal.curation.source.SourceFile;
import whetstone.internal.jobs.spark.runtime.Cluster;
import whetstone.internal.jobs.spark.runtime.SparkJob;
import whetstone.internal.storage.dataset.Dataset;
import whetstone.internal.storage.dataset.StepSpec;
import whetstone.internal.storage.fs.Location;
import whetstone.internal.storage.hub.HubAddress;
import whetstone.internal.verify.Scoring;

/** Reads users' files into one dataset: a task to a file, or to each part of a large JSONL file. */
public final class IngestJob {
  private static final int VERSION = 2;

  private IngestJob() {}

  /**
   * One task's work.
   *
   * @param source the number of its source
   * @param input the number of its file among all, and {@code sibling} among its source's
   */
  private record Piece(int source, int input, int sibling, SourceFile file, FileSplit span)
      implements Serializable {
    Piece after(long lines) {
      return new Piece(source, input, sibling, file, span.after(lines));
    }

    Iterator<Row> rows(Scoring scoring, LongConsumer bytesRead, Consumer<ParseErrors> finished) {
      return Iterators.transform(
          file.rows(input, span, bytesRead, finished),
          row -> AnswerChecks.apply(row, file, scoring));
    }

    long rank(Row row, long seed) {
      return Hashes.seed(
          seed,
          "source sample",
          row.problem().id(),
          ((long) sibling << 40) + row.problem().origin().position());
    }
  }

  /** Checks the sources, and then reads them. */
  public static Dataset run(
      Cluster cluster, List<Source> sources, Scoring options, long seed, Location out) {
    // Only an audit depends on the verifiers' options, so only then does a change of them redo
    // this.
    Scoring scoring =
        sources.stream().anyMatch(source -> source.quality().applies(QualityRule.FAILED_AUDIT))
            ? options
            : Scoring.DEFAULT;
    List<List<SourceFile>> files =
        sources.stream().map(source -> SourceFile.of(source, cluster.console()::skipped)).toList();
    List<Location> places = files.stream().flatMap(List::stream).map(SourceFile::file).toList();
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
    StepSpec step =
        new StepSpec(
            "ingest", VERSION, settings, places.parallelStream().map(Location::checksum).toList());
    return cluster.produce(
        out,
        step,
        places.stream().mapToLong(Location::size).sum(),
        "bytes",
        job -> {
          Streams.forEachPair(
              places.stream(), step.inputs().stream(), (place, sum) -> job.reads(place, () -> sum));
          return rows(job, pieces(job, files), scoring, seed);
        });
  }

  private static List<Piece> pieces(SparkJob job, List<List<SourceFile>> files) {
    long bytes = job.spark().getConf().getSizeAsBytes("spark.files.maxPartitionBytes", "128m");
    List<Piece> pieces = new ArrayList<>();
    int input = 0;
    for (int source = 0; source < files.size(); source++) {
      for (int sibling = 0; sibling < files.get(source).size(); sibling++, input++) {
        SourceFile file = files.get(source).get(sibling);
        for (FileSplit span : FileSplit.cut(file.file(), bytes)) {
          pieces.add(new Piece(source, input, sibling, file, span));
        }
      }
    }
    // A row's position is its line, so each part must know how many lines lie before it.
    List<Integer> later =
        IntStream.range(0, pieces.size())
            .filter(index -> pieces.get(index).span().start() > 0)
            .boxed()
            .toList();
    if (!later.isEmpty()) {
      List<FileSplit> earlier = later.stream().map(index -> pieces.get(index - 1).span()).toList();
      Iterator<Long> counts = job.spread(earlier).map(FileSplit::countLines).collect().iterator();
      for (int index : later) {
        long linesBefore = pieces.get(index - 1).span().linesBefore() + counts.next();
        pieces.set(index, pieces.get(index).after(linesBefore));
      }
    }
    return pieces;
  }

  private static JavaRDD<Row> rows(SparkJob job, List<Piece> pieces, Scoring scoring, long seed) {
    Map<Integer, Long> cutoffs = new HashMap<>();
    pieces.stream()
        .filter(piece -> piece.file().source().sample() > 0)
        .collect(Collectors.groupingBy(Piece::source))
        .forEach((source, own) -> cutoffs.put(source, cutoff(job, own, scoring, seed)));
    LongAccumulator meter = job.meter();
    CollectionAccumulator<Tuple2<Integer, ParseErrors>> healths =
        job.spark().sc().collectionAccumulator();
    job.findings(
        () -> {
          check(pieces, healths.value());
          return commits(pieces);
        });
    return job.spread(pieces)
        .flatMap(
            piece -> {
              Long cutoff = cutoffs.get(piece.source());
              Drop unsampled =
                  new Drop(
                      "not_sampled", Json.object().put("sample", piece.file().source().sample()));
              return Iterators.transform(
                  piece.rows(
                      scoring,
                      meter::setValue,
                      health -> healths.add(new Tuple2<>(TaskContext.getPartitionId(), health))),
                  row ->
                      cutoff != null && row.drop() == null && piece.rank(row, seed) > cutoff
                          ? new Row(row.problem(), unsampled)
                          : row);
            });
  }

  /** The highest rank in a source's sample, which takes a pass over its files. */
  private static long cutoff(SparkJob job, List<Piece> own, Scoring scoring, long seed) {
    return job
        .spread(own)
        .flatMap(
            piece ->
                Iterators.transform(
                    Iterators.filter(
                        piece.rows(scoring, bytes -> {}, health -> {}), row -> row.drop() == null),
                    row -> piece.rank(row, seed)))
        .takeOrdered(own.get(0).file().source().sample())
        .stream()
        .max(Comparator.naturalOrder())
        .orElse(Long.MAX_VALUE);
  }

  /** Fails the step if a file was mostly broken. */
  private static void check(List<Piece> pieces, List<Tuple2<Integer, ParseErrors>> healths) {
    SortedMap<Integer, ParseErrors> byPiece = new TreeMap<>();
    healths.forEach(health -> byPiece.put(health._1(), health._2()));
    Map<Location, ParseErrors> byFile = new LinkedHashMap<>();
    byPiece.forEach(
        (piece, health) ->
            byFile.merge(pieces.get(piece).file().file(), health, ParseErrors::plus));
    byFile.forEach((file, health) -> health.check(file));
  }

  /** The commit of each file from the hub. It is not in the key, which goes by their content. */
  private static ObjectNode commits(List<Piece> pieces) {
    ObjectNode findings = Json.object();
    for (Piece piece : pieces) {
      if (HubAddress.matches(piece.span().file())) {
        findings
            .withObjectProperty("commits")
            .put(piece.file().name(), HubAddress.of(piece.span().file()).commit());
      }
    }
    return findings;
  }
}

package whetstone.internal.jobs.steps;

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
import whetstone.internal.curation.Drop;
import whetstone.internal.curation.Hashes;
import whetstone.internal.curation.Json;
import whetstone.internal.curation.Row;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.dataset.Step;
import whetstone.internal.curation.hub.HubAddress;
import whetstone.internal.curation.source.Health;
import whetstone.internal.curation.source.Rule;
import whetstone.internal.curation.source.Source;
import whetstone.internal.curation.source.SourceFile;
import whetstone.internal.curation.source.Span;
import whetstone.internal.curation.storage.Location;
import whetstone.internal.jobs.Cluster;
import whetstone.internal.jobs.Job;
import whetstone.internal.verify.Scoring;

/** Reads users' files into one dataset: a task to a file, or to each part of a large JSONL file. */
public final class Ingest {
  private static final int VERSION = 2;

  private Ingest() {}

  /**
   * One task's work.
   *
   * @param source the number of its source
   * @param input the number of its file among all, and {@code sibling} among its source's
   */
  private record Piece(int source, int input, int sibling, SourceFile file, Span span)
      implements Serializable {
    Piece after(long lines) {
      return new Piece(source, input, sibling, file, span.after(lines));
    }

    Iterator<Row> rows(Scoring scoring, LongConsumer bytesRead, Consumer<Health> finished) {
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
        sources.stream().anyMatch(source -> source.quality().rules().contains(Rule.FAILED_AUDIT))
            ? options
            : Scoring.DEFAULT;
    List<List<SourceFile>> files =
        sources.stream().map(source -> SourceFile.of(source, cluster.console()::skipped)).toList();
    List<Location> places = files.stream().flatMap(List::stream).map(SourceFile::file).toList();
    ObjectNode settings = Json.object();
    for (List<SourceFile> own : files) {
      ObjectNode source = own.get(0).source().settings();
      own.forEach(
          file ->
              source
                  .withArrayProperty("files")
                  .addObject()
                  .put("name", file.name())
                  .put("domain", file.domain()));
      settings.withArrayProperty("sources").add(source);
    }
    if (sources.stream().anyMatch(source -> source.sample() > 0)) {
      settings.put("seed", seed);
    }
    settings.put("verifiers", scoring.fingerprint());
    Step step =
        new Step(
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

  private static List<Piece> pieces(Job job, List<List<SourceFile>> files) {
    long bytes = job.spark().getConf().getSizeAsBytes("spark.files.maxPartitionBytes", "128m");
    List<Piece> pieces = new ArrayList<>();
    int input = 0;
    for (int source = 0; source < files.size(); source++) {
      for (int sibling = 0; sibling < files.get(source).size(); sibling++, input++) {
        SourceFile file = files.get(source).get(sibling);
        for (Span span : Span.cut(file.file(), bytes)) {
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
      Iterator<Long> counts =
          job.spread(later.stream().map(index -> pieces.get(index - 1).span()).toList())
              .map(Span::countLines)
              .collect()
              .iterator();
      later.forEach(
          index ->
              pieces.set(
                  index,
                  pieces
                      .get(index)
                      .after(pieces.get(index - 1).span().linesBefore() + counts.next())));
    }
    return pieces;
  }

  private static JavaRDD<Row> rows(Job job, List<Piece> pieces, Scoring scoring, long seed) {
    Map<Integer, Long> cutoffs = new HashMap<>();
    pieces.stream()
        .filter(piece -> piece.file().source().sample() > 0)
        .collect(Collectors.groupingBy(Piece::source))
        .forEach((source, own) -> cutoffs.put(source, cutoff(job, own, scoring, seed)));
    LongAccumulator meter = job.meter();
    CollectionAccumulator<Tuple2<Integer, Health>> healths =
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
  private static long cutoff(Job job, List<Piece> own, Scoring scoring, long seed) {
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
  private static void check(List<Piece> pieces, List<Tuple2<Integer, Health>> healths) {
    SortedMap<Integer, Health> byPiece = new TreeMap<>();
    healths.forEach(health -> byPiece.put(health._1(), health._2()));
    Map<Location, Health> byFile = new LinkedHashMap<>();
    byPiece.forEach(
        (piece, health) -> byFile.merge(pieces.get(piece).file().file(), health, Health::plus));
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

package whetstone.internal.jobs.spark.decontam;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterators;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.spark.TaskContext;
import org.apache.spark.util.CollectionAccumulator;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Drop;
import whetstone.internal.core.Problem;
import whetstone.internal.core.Row;
import whetstone.internal.decontam.BenchmarkIndex;
import whetstone.internal.decontam.IndexFiles;
import whetstone.internal.decontam.LeakMatch;
import whetstone.internal.decontam.RewordingMatcher;

/**
 * Scans problems for leaks on an executor. It is broadcast, and opens its index once for all tasks.
 */
final class LeakScanner implements Serializable {
  private static final long serialVersionUID = 1;

  /** Most problems are never embedded, so a chunk must be large to fill the encoder's batches. */
  private static final int CHUNK = 2048;

  private final IndexFiles files;
  private final DecontamJob settings;
  private final @Nullable RewordingPass secondPass;
  private transient @Nullable BenchmarkIndex index;
  private transient @Nullable RewordingMatcher rewordings;

  /** An item that some problem holds, or is a sibling of. */
  record Hit(int number, boolean sibling) implements Serializable {}

  LeakScanner(IndexFiles files, DecontamJob settings, @Nullable RewordingPass secondPass) {
    this.files = files;
    this.settings = settings;
    this.secondPass = secondPass;
  }

  private synchronized BenchmarkIndex open() {
    if (index == null) {
      index = new BenchmarkIndex(files, settings.threshold());
      rewordings =
          secondPass == null
              ? null
              : new RewordingMatcher(index, secondPass.similarity(), secondPass.judge() != null);
    }
    return index;
  }

  Iterator<Row> scan(
      Iterator<Problem> problems,
      CollectionAccumulator<Hit> hits,
      CollectionAccumulator<DropsByItem> drops)
      throws IOException {
    BenchmarkIndex.Matcher matcher = open().matcher();
    Set<Hit> reported = new HashSet<>();
    Consumer<Hit> report =
        hit -> {
          if (reported.add(hit)) {
            hits.add(hit);
          }
        };
    Iterator<List<Problem>> chunks = Iterators.partition(problems, secondPass == null ? 1 : CHUNK);
    Map<Integer, Integer> counts = new HashMap<>();
    return Iterators.concat(
        Iterators.transform(
            chunks,
            chunk -> {
              Iterator<Row> rows = scan(chunk, matcher, report, counts);
              if (!chunks.hasNext()) {
                drops.add(new DropsByItem(TaskContext.getPartitionId(), counts));
              }
              return rows;
            }));
  }

  private Iterator<Row> scan(
      List<Problem> chunk,
      BenchmarkIndex.Matcher matcher,
      Consumer<Hit> report,
      Map<Integer, Integer> counts) {
    BenchmarkIndex opened = requireNonNull(index);
    List<List<LeakMatch>> matches = new ArrayList<>();
    chunk.forEach(problem -> matches.add(matcher.match(problem.text(), problem.answer())));
    if (secondPass != null) {
      secondPass.extend(chunk, matches, opened, requireNonNull(rewordings));
    }
    List<Row> rows = new ArrayList<>();
    for (List<LeakMatch> own : matches) {
      own.forEach(match -> report.accept(new Hit(match.number(), match.isSibling())));
      boolean kept = own.isEmpty() || (settings.keepSiblings() && own.get(0).isSibling());
      Drop drop = kept ? null : own.get(0).drop(opened.item(own.get(0).number()));
      if (!kept) {
        counts.merge(own.get(0).number(), 1, Integer::sum);
      }
      rows.add(new Row(chunk.get(rows.size()), drop));
    }
    return rows.iterator();
  }
}

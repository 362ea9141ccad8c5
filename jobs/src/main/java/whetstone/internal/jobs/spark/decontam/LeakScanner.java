package whetstone.internal.jobs.spark.decontam;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterators;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import org.apache.spark.util.CollectionAccumulator;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Problem;
import whetstone.internal.core.Row;
import whetstone.internal.decontam.BenchmarkIndex;
import whetstone.internal.decontam.IndexFiles;
import whetstone.internal.decontam.LeakMatch;
import whetstone.internal.decontam.RewordingMatcher;

/**
 * What every executor gets: the index, which it opens once for all its tasks, and how to use it.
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

  Iterator<Row> scan(Iterator<Problem> problems, CollectionAccumulator<Hit> hits)
      throws IOException {
    BenchmarkIndex opened = open();
    BenchmarkIndex.Matcher matcher = opened.matcher();
    Set<Hit> reported = new HashSet<>();
    return Iterators.concat(
        Iterators.transform(
            Iterators.partition(problems, secondPass == null ? 1 : CHUNK),
            chunk -> {
              List<List<LeakMatch>> matches = match(chunk, matcher, opened);
              List<Row> rows = new ArrayList<>();
              for (List<LeakMatch> own : matches) {
                for (LeakMatch match : own) {
                  Hit hit = new Hit(match.number(), match.reason() == LeakMatch.Reason.SIBLING);
                  if (reported.add(hit)) {
                    hits.add(hit);
                  }
                }
                boolean kept =
                    own.isEmpty()
                        || (settings.keepSiblings()
                            && own.get(0).reason() == LeakMatch.Reason.SIBLING);
                rows.add(
                    new Row(
                        chunk.get(rows.size()),
                        kept ? null : own.get(0).drop(opened.item(own.get(0).number()))));
              }
              return rows.iterator();
            }));
  }

  private List<List<LeakMatch>> match(
      List<Problem> chunk, BenchmarkIndex.Matcher matcher, BenchmarkIndex opened) {
    List<List<LeakMatch>> matches = new ArrayList<>();
    chunk.forEach(problem -> matches.add(matcher.match(problem.text(), problem.answer())));
    if (secondPass != null) {
      try {
        secondPass.extend(chunk, matches, opened, requireNonNull(rewordings));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return matches;
  }
}

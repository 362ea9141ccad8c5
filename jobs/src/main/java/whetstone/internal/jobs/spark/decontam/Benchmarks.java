package whetstone.internal.jobs.spark.decontam;

import com.google.common.collect.Lists;
import com.google.common.collect.Multimaps;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Console;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Problem;
import whetstone.internal.core.Progress;
import whetstone.internal.core.Row;
import whetstone.internal.curation.source.Source;
import whetstone.internal.curation.source.SourceFile;
import whetstone.internal.decontam.BenchmarkItem;
import whetstone.internal.decontam.IndexFiles;
import whetstone.internal.decontam.SavedIndex;
import whetstone.internal.jobs.spark.runtime.ModelHandle;
import whetstone.internal.storage.dataset.Dataset;
import whetstone.internal.storage.fs.Location;
import whetstone.internal.storage.fs.OwnedFolder;
import whetstone.internal.verify.BuiltInVerifier.Trait;
import whetstone.internal.verify.Verifiers;

/**
 * Collects the benchmark items that training must not see, from files, datasets and saved indexes.
 */
public final class Benchmarks {
  private final Console console;
  private final List<BenchmarkItem> items = new ArrayList<>();
  private final Set<String> names = new HashSet<>();
  private final List<SavedIndex> saved = new ArrayList<>();

  public Benchmarks(Console console) {
    this.console = console;
  }

  public List<BenchmarkItem> items() {
    return Collections.unmodifiableList(items);
  }

  /** Adds a saved index, a dataset, or the user's files, whichever the source names. */
  public void add(Source source) {
    if (SavedIndex.isIn(source.file())) {
      SavedIndex index = SavedIndex.open(source.file());
      saved.add(index);
      Multimaps.asMap(Multimaps.index(index.items(), BenchmarkItem::benchmark))
          .forEach((name, own) -> add(name, source.file().resolve(name), own));
    } else if (Dataset.isIn(source.file()) || OwnedFolder.isOurs(source.file())) {
      add(Dataset.open(source.file()));
    } else {
      for (SourceFile file : SourceFile.ofBenchmark(source, console::skipped)) {
        boolean several = !file.file().equals(source.file());
        String name =
            source.name() == null
                ? file.name()
                : source.name() + (several ? "/" + file.name() : "");
        add(name, file.file(), items(file));
      }
    }
  }

  /** Adds a dataset's kept rows, numbered from 1. */
  public void add(Dataset benchmark) {
    List<BenchmarkItem> own = new ArrayList<>();
    benchmark.problems().forEach(problem -> own.add(item(problem, own.size() + 1)));
    add(benchmark.folder().name(), benchmark.folder(), own);
  }

  /** A row that cannot be read is refused, since its leaks would go unseen. */
  private static List<BenchmarkItem> items(SourceFile benchmark) {
    List<BenchmarkItem> own = new ArrayList<>();
    for (Row row : benchmark.rows()) {
      long position = row.problem().origin().position();
      if (row.drop() == null) {
        own.add(item(row.problem(), position));
      } else if (!row.drop().reason().equals("filtered")) {
        throw new InputException(
            "%s, line %d, is no usable benchmark item (%s), so its leaks would go unseen. Mend or remove it."
                .formatted(benchmark.file(), position, row.drop().reason()));
      }
    }
    return own;
  }

  /**
   * Makes an item of a problem. An answer that is tests is left out, since it is no evidence of a
   * leak.
   */
  public static BenchmarkItem item(Problem problem, long position) {
    boolean tests = Verifiers.hasTrait(problem.verifier(), Trait.ANSWER_IS_TESTS);
    return new BenchmarkItem(
        "", position, problem.textWithoutSystem(), tests ? "" : problem.answer());
  }

  /** Adds a benchmark, with its folder's name in front if its own, such as test.jsonl, is taken. */
  private void add(String wanted, Location place, List<BenchmarkItem> own) {
    if (own.isEmpty()) {
      throw new InputException(place + " has no items to look for.");
    }
    String name = wanted;
    for (int number = 1; !names.add(name); number++) {
      name = place.parent().name() + "/" + wanted + (number == 1 ? "" : " " + number);
    }
    for (BenchmarkItem item : own) {
      items.add(new BenchmarkItem(name, item.position(), item.text(), item.answer()));
    }
  }

  /** Indexes the items, with vectors if there is an encoder. What a saved index has is reused. */
  public IndexFiles index(@Nullable ModelHandle encoder) {
    Map<String, float[]> known = new HashMap<>();
    for (SavedIndex index : saved) {
      if (index.files() != null
          && (encoder == null || index.embedding().equals(encoder.fingerprint()))) {
        if (index.items().equals(items)) {
          return index.files();
        }
        known.putAll(index.files().vectors());
      }
    }
    if (encoder == null) {
      return IndexFiles.of(items, List.of());
    }
    List<String> missing =
        items.stream()
            .map(BenchmarkItem::text)
            .distinct()
            .filter(text -> !known.containsKey(text))
            .toList();
    try (Progress progress =
        console.progress("Embedding the benchmarks", missing.size(), "items")) {
      int before = known.size();
      for (List<String> texts : Lists.partition(missing, RewordingPass.CHUNK)) {
        Iterator<float[]> vectors = encoder.embed(texts).iterator();
        texts.forEach(text -> known.put(text, vectors.next()));
        progress.reached(known.size() - before, "");
      }
    }
    return IndexFiles.of(items, items.stream().map(item -> known.get(item.text())).toList());
  }
}

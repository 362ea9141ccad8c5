package whetstone.internal.report.html;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Maps;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import whetstone.internal.core.Json;

/**
 * Counts one step's rows by source and drop reason. A file's {@code data_source} may differ in
 * every row, so only the first 10,000 sources get counts of their own. Those counts are exact.
 */
final class SourceCounts {
  private static final int MAX_SOURCES = 10_000;
  private static final int SHOWN = 40;

  private final Map<String, Counts> named = new HashMap<>();
  private final Counts rest = new Counts();

  private static final class Counts {
    long read;
    final Map<String, Long> reasons = new TreeMap<>();

    long kept() {
      return read - reasons.values().stream().mapToLong(Long::longValue).sum();
    }

    void add(Counts more) {
      read += more.read;
      more.reasons.forEach((reason, count) -> reasons.merge(reason, count, Long::sum));
    }

    ObjectNode json() {
      return Json.object().put("read", read).put("kept", kept()).set("reasons", Json.tree(reasons));
    }
  }

  /** Returns the starting counts of a step that reads the rows that this one kept. */
  SourceCounts forNextStep() {
    SourceCounts next = new SourceCounts();
    named.forEach((source, counts) -> next.of(source).read = counts.kept());
    next.rest.read = rest.kept();
    return next;
  }

  void read(String source) {
    of(TextExcerpts.name(source)).read++;
  }

  void dropped(String source, String reason) {
    of(TextExcerpts.name(source)).reasons.merge(reason, 1L, Long::sum);
  }

  /** Lists the largest sources, followed by one unnamed entry for all the others. */
  ArrayNode json(SizeBudget budget) {
    ArrayNode rows = Json.MAPPER.createArrayNode();
    Counts others = new Counts();
    others.add(rest);
    for (String source : TextExcerpts.largest(Maps.transformValues(named, counts -> counts.read))) {
      Counts counts = of(source);
      if (counts.read > 0 && rows.size() < budget.of(SHOWN)) {
        rows.add(counts.json().put("name", source));
      } else {
        others.add(counts);
      }
    }
    return others.read == 0 ? rows : rows.add(others.json());
  }

  private Counts of(String name) {
    return named.size() < MAX_SOURCES
        ? named.computeIfAbsent(name, unused -> new Counts())
        : named.getOrDefault(name, rest);
  }
}

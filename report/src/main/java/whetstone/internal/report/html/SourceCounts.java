package whetstone.internal.report.html;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Maps;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import whetstone.internal.core.Json;

/**
 * One step's rows by source and fate. A file's {@code data_source} may differ in every row, so only
 * the first sources are told apart. Each of those is counted from its first row, and so exactly.
 */
final class SourceCounts {
  private static final int TOLD_APART = 10_000;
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

  /** What a step reads, if it reads what this one kept. */
  SourceCounts passedOn() {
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

  /** The largest, and then any others as one, with no name. */
  ArrayNode json(SizeBudget room) {
    ArrayNode rows = Json.MAPPER.createArrayNode();
    Counts others = new Counts();
    others.add(rest);
    for (String source : TextExcerpts.largest(Maps.transformValues(named, counts -> counts.read))) {
      Counts counts = of(source);
      if (counts.read > 0 && rows.size() < room.of(SHOWN)) {
        rows.add(counts.json().put("name", source));
      } else {
        others.add(counts);
      }
    }
    return others.read == 0 ? rows : rows.add(others.json());
  }

  private Counts of(String name) {
    return named.size() < TOLD_APART
        ? named.computeIfAbsent(name, unused -> new Counts())
        : named.getOrDefault(name, rest);
  }
}
